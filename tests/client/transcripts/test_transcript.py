import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from board.timeline.inputs import Upload
from standup_client import sharing
from standup_client.agents.claude.records import ClaudeReader
from standup_client.api.board import encode
from standup_client.transcripts import lines
from standup_client.transcripts import transcript as reading
from standup_client.transcripts.outbox import About, as_event
from standup_client.transcripts.redactor import Redactor
from standup_client.transcripts.transcript import Transcript
from tests.support.transcripts import RECORDINGS, Writer, encoded, tokens_of

KEY = "ghp_" + "a1B2" * 9


class Reader:
    """Keeps entries as the board does: the latest of each id."""

    def __init__(self, path, share="full", root="/work/api", whole=True):
        self.share, redactor = share, Redactor(str(root), keeps_messages=share == "full")
        self.transcript = Transcript(ClaudeReader(str(path.parent), str(path), redactor))
        self._entries = {}
        if whole:
            self.read()

    def read(self):
        while self.transcript.unread:
            self.dig()
        self.transcript.poll()
        return self.entries()

    def dig(self):
        self.transcript.dig()
        return self.entries()

    def entries(self, *kinds):
        self._entries.update((entry.id, entry) for entry in self.transcript.take())
        ordered = sorted(self._entries.values(), key=lambda entry: entry.at)
        return [entry for entry in ordered if not kinds or entry.kind in kinds]

    def upload(self):
        about = About(title=self.transcript.titles.best).of(self.transcript)
        return {
            "about": sharing.public(about, self.share),
            "agents": [sharing.public(agent, self.share) for agent in self.transcript.agents()],
            "events": [as_event(sharing.public(entry, self.share)) for entry in self.entries()],
        }

    def kinds(self):
        return [entry.kind for entry in self.entries() if entry.kind != "usage"]


@pytest.fixture
def main(tmp_path):
    return Writer(tmp_path / "claude/s.jsonl")


def test_a_recorded_delegation_gives_its_tree_its_reports_and_its_tokens():
    reader = Reader(RECORDINGS / "delegation.jsonl")
    agents = {agent.id: agent for agent in reader.transcript.agents()}
    assert {a.label: (agents[a.parent].label, a.background, a.tokens) for a in agents.values()} == {
        None: (None, False, tokens_of(6)),
        "Write notes": (None, False, tokens_of(4)),
        "Nested": ("Write notes", False, tokens_of(2)),
        "Default mode": (None, True, tokens_of(2)),
        "In worktree": (None, True, tokens_of(2)),
    }
    assert [(e.label, e.text, e.seconds) for e in reader.entries("report")] == [
        ("Nested", "nested done", pytest.approx(0.5, abs=0.1)),
        ("Write notes", "child done", 1.777),
        ("In worktree", "wt done", 0.888),
        ("Default mode", "bg done", 4.581),
    ]
    assert [entry.text for entry in reader.entries("user")] == ["[[main]]"]
    assert reader.transcript.damaged == 0


def test_recorded_compaction_errors_and_interruptions_are_told_as_such():
    reader = Reader(RECORDINGS / "compact.jsonl")
    assert reader.kinds()[10:14] == ["user", "compact", "finish", "user"]
    assert reader.entries("user")[2].text == "/compact"
    failures = [entry.problem for entry in reader.entries("finish") if not entry.ok]
    assert failures == ["API error: rate limit", "API error", "API error", "API error: sign-in"]
    assert reader.transcript.titles.best == "my-name"

    reader = Reader(RECORDINGS / "interrupts.jsonl")
    assert [entry.ok for entry in reader.entries("results")] == [True, False, False, True]
    assert [e.problem for e in reader.entries("finish")] == [
        None,
        "interrupted",
        "interrupted",
        None,
    ]


def test_a_recorded_fork_shows_what_it_copied_and_counts_only_its_own():
    reader = Reader(RECORDINGS / "fork.jsonl")
    assert len(reader.entries("user")) == 3
    assert reader.transcript.tokens == tokens_of(2)


@pytest.mark.parametrize("outputs", [(9, 9, 159), (159, 9, 9)])
@pytest.mark.parametrize("way", ["history", "small blocks", "live"])
def test_usage_that_is_repeated_counts_once_at_its_highest(main, monkeypatch, outputs, way):
    monkeypatch.setattr(lines, "BLOCK", 100 if way == "small blocks" else lines.BLOCK)
    main.prompt("Go")
    live = Reader(main.path)
    for output in outputs:
        main.say("Hello", message_id="msg_1", output=output)
        live.read()
    reader = live if way == "live" else Reader(main.path)
    assert reader.transcript.tokens == tokens_of(1, output=159)
    assert [entry.tokens for entry in reader.entries("usage")] == [tokens_of(1, output=159)]


def test_consecutive_calls_fold_into_a_beat_whatever_other_agents_do(main):
    child = main.subagent("a", main.call("Agent", description="Look"), "Look")
    for name in "abcdefa":
        main.tool("Read", file_path=f"/work/api/{name}.py")
        child.tool("Grep", pattern="x")
    main.tool("Edit", file_path="/work/api/a.py")
    main.tool("Write", file_path="g.py", failed=True)
    main.say("Now the tests", stop="tool_use")
    main.tool("Bash", command="pytest")
    main.tool("mcp__github__get_issue")
    reader = Reader(main.path)
    beats = [(entry.step, entry.beat) for entry in reader.entries("tool")]
    assert beats[-5] == (7, "searched 7 times")
    assert beats[-3:] == [
        (9, "read 6 files, edited 2"),
        (1, "ran 1 command"),
        (2, "ran 1 command, used get_issue"),
    ]
    assert [(e.tool, e.seconds) for e in reader.entries("results") if not e.ok] == [("Write", 1)]


def test_a_nested_agent_finds_its_parent_by_the_call_even_if_its_meta_comes_late(main):
    child = main.subagent("a", main.call("Task", description="Outer"), "Outer")
    reader = Reader(main.path)
    meta = child.subagent("b", child.call("Agent"), "Inner").path.with_suffix(".meta.json")
    whole = meta.read_text()
    meta.write_text(whole[:10])
    reader.read()
    meta.write_text(whole)
    reader.read()
    tree = [(agent.id, agent.parent, agent.label) for agent in reader.transcript.agents()]
    assert tree == [("", "", None), ("a", "", "Outer"), ("b", "a", "Inner")]


def test_what_arrives_in_the_middle_of_a_turn_is_told_but_not_a_commands_notification(main):
    order, command = main.call("Agent", description="Look"), main.call("Bash")
    main.result(order, [{"type": "text", "text": "Async agent launched successfully."}])
    notice = "<task-notification>\n<tool-use-id>{}</tool-use-id>\n<status>failed</status>"
    for prompt in (notice.format(order), notice.format(command), "And the docs"):
        attachment = {"type": "queued_command", "prompt": prompt}
        main.append(main.line({"attachment": attachment, "type": "attachment"}))
    reader = Reader(main.path)
    assert reader.kinds() == ["order", "tool", "report", "user"]
    assert reader.entries("report")[0].ok is False


def test_the_tail_comes_first_and_old_history_is_only_counted(main, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 3000)
    monkeypatch.setattr(reading, "MAX_ENTRIES", 30)
    main.title("From the very start")
    old = main.subagent("old", main.call("Agent"), "Long ago")
    old.say("Done")
    os.utime(old.path, (old.clock.now, old.clock.now))
    for number in range(100):
        main.tool("Read", file_path=f"{number}.py")
    reader = Reader(main.path, whole=False)
    assert reader.dig()[-1].tool == "Read"
    assert reader.entries("tool")[-1].path == "99.py"
    assert (reader.transcript.tokens, reader.transcript.is_loading) == (None, True)

    main.say("Meanwhile")
    reader.transcript.poll()
    assert reader.entries("say")[0].text == "Meanwhile"
    assert len(reader.read()) == 30
    assert reader.entries("tool")[-1].beat == "read 9 files"
    assert reader.transcript.tokens == tokens_of(103)
    assert reader.transcript.titles.generated == "From the very start"


def test_skimming_counts_exactly_what_parsing_does(main):
    for output in (9, 9, 159):
        main.say("Hello", message_id="msg_1", output=output)
    main.call("Meter", usage={"output_tokens": 1000})
    main.say("Echo", wire={"usage": {"output_tokens": 1000}})
    main.say("Copied", forkedFrom={"sessionId": "parent"})
    main.say("Copied", requestSessionId="parent")
    cut, whole = (main.reply_line({"type": "text", "text": "x" * 99}) for _ in range(2))
    main.append(cut[: cut.index(b"xxx")] + whole)

    def totals(path, skimming):
        records = ClaudeReader("", str(path), Redactor("", keeps_messages=False))
        records.read("", path.read_bytes().splitlines(keepends=True), only_totals=skimming)
        return records.counter.total(), records.damaged

    assert totals(main.path, True) == (tokens_of(3, output=159 + 80), 1)
    for path in (main.path, *RECORDINGS.glob("**/*.jsonl")):
        assert totals(path, True) == totals(path, False)


def test_a_huge_line_a_damaged_line_and_a_half_written_tail_lose_nothing_else(main):
    main.tool("Read", output="x" * 6_000_000)
    main.append(b'{"type":"progress","data":"cut sh\n\0\0\xff\n\n[1]\n{"type":"new-kind"}\n')
    last = main.user_line("Go on")
    main.append(last[:50])
    reader = Reader(main.path)
    assert (reader.kinds(), reader.transcript.damaged) == (["tool", "results"], 3)
    main.append(last[50:])
    assert reader.read()[-1].text == "Go on"
    assert reader.transcript.damaged == 3


def test_a_file_saved_by_another_program_reads_the_same(tmp_path):
    original = RECORDINGS / "compact.jsonl"
    records = map(json.loads, original.read_bytes().splitlines())
    text = "".join(f"{json.dumps(record, sort_keys=True)}\r\n" for record in records)
    (tmp_path / "s.jsonl").write_bytes(text.encode("utf-8-sig"))
    assert Reader(tmp_path / "s.jsonl").entries() == Reader(original).entries()


@pytest.mark.parametrize(
    ("share", "shown"),
    [
        ("facts", ""),
        ("summary", "title first description"),
        ("full", "title first description second order reply answer"),
    ],
)
def test_each_level_shares_its_words_and_none_a_secret_a_command_or_an_output(main, share, shown):
    main.title(f"TITLE {KEY}")
    main.prompt(f"FIRST {KEY}\nSECOND PGPASSWORD=hunter22 \x1b[2J")
    main.prompt("<bash-input>TYPED</bash-input>")
    main.prompt("<bash-stdout>PRINTED</bash-stdout>")
    main.append(main.reply_line({"type": "thinking", "thinking": "THOUGHT"}))
    main.tool("Bash", output="OUTPUT", command="COMMAND", description="COMMAND")
    main.tool("Write", file_path=f"/work/api/src/{KEY}", content="SOURCE")
    main.tool("Read", file_path="/work/api/../api-2/OUTSIDE")
    order = main.call("Agent", description=f"DESCRIPTION {KEY}", prompt=f"ORDER {KEY}")
    main.subagent("a", order, f"DESCRIPTION {KEY}").say(f"ANSWER {KEY}")
    main.result(order, "OUTPUT")
    main.say(f"REPLY {KEY}")
    reader = Reader(main.path, share)
    sent = repr(reader.upload())
    words = "title first description second order reply answer"
    never = "typed printed thought output command source outside"
    assert [word for word in f"{words} {never}".split() if word.upper() in sent] == shown.split()
    assert not any(secret in sent for secret in (KEY[:10], "hunter22", "x1b"))
    assert "src/[secret]" in sent


def test_a_path_in_another_worktree_is_relative_to_that(main, machine):
    repo = machine.repo()
    for folder in (machine.worktree(repo, "side"), machine.repo("other")):
        main.tool("Read", file_path=str(folder / "src/a.py"))
    assert [entry.path for entry in Reader(main.path, root=repo).entries("tool")] == [
        "src/a.py",
        None,
    ]


def test_a_file_in_a_repo_that_is_off_the_board_is_not_named_from_the_folder_above(main, machine):
    machine.git(machine.repo("private"), "config", "standup.share", "off")
    for name in ("private", machine.repo("public").name):
        main.tool("Read", file_path=str(machine.home / name / "src/a.py"))
    entries = Reader(main.path, root=machine.home).entries("tool")
    assert [entry.path for entry in entries] == [None, "public/src/a.py"]


def test_no_symlink_out_of_the_agents_folder_is_followed(main, tmp_path):
    outside = Writer(tmp_path / "claude-2/s.jsonl")
    outside.say("Private")
    private = outside.subagent("a", "call", "Private")
    main.prompt("Go")
    inside = main.subagent("b", "call", "Public")
    (inside.path.parent / "agent-a.jsonl").symlink_to(outside.path)
    inside.path.with_suffix(".meta.json").unlink()
    inside.path.with_suffix(".meta.json").symlink_to(private.path.with_suffix(".meta.json"))
    reader = Reader(main.path)
    assert "Private" not in repr([reader.entries(), reader.transcript.agents()])

    (main.path.parent / "link.jsonl").symlink_to(outside.path)
    with pytest.raises(PermissionError):
        Reader(main.path.parent / "link.jsonl")


_RECORDS = [
    record
    for name in ("delegation", "compact")
    for record in map(json.loads, (RECORDINGS / f"{name}.jsonl").read_bytes().splitlines())
    if "message" in record
]
_ODD = [None, True, -1, 1.5, 2**70, "", "\0\ud800\n", "x" * 20_000, "0001-01-01T00:00Z", [[]], {}]


def _spoiled(value, random):
    if random.random() < 0.08:
        return random.choice(_ODD)
    if isinstance(value, dict):
        return {key: _spoiled(inner, random) for key, inner in value.items()}
    return [_spoiled(inner, random) for inner in value] if isinstance(value, list) else value


@given(random=st.randoms(use_true_random=True), noise=st.binary(max_size=20))
def test_whatever_the_records_hold_the_board_takes_what_comes_of_them(main, random, noise):
    spoiled = (json.dumps(_spoiled(record, random)) for record in random.sample(_RECORDS, 12))
    main.path.write_bytes("\n".join(spoiled).encode() + b"\n" + noise + b"\n" + encoded({}))
    reader = Reader(main.path)
    Upload.model_validate_json(encode(reader.upload()))

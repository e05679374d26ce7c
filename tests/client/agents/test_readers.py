"""Files that Codex and Gemini wrote against a scripted model, with long texts cut out."""

import json
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from board.timeline.inputs import Upload
from standup_client import sharing
from standup_client.agents.gemini import chats
from standup_client.agents.registry import ADAPTERS
from standup_client.transcripts import lines
from standup_client.transcripts.outbox import About, as_event
from standup_client.transcripts.redactor import Redactor
from standup_client.transcripts.transcript import Transcript
from tests.support.dialects import cost_of
from tests.support.tools import ROOT
from tests.support.transcripts import encoded, timeline_of

RECORDINGS = ROOT / "tests/recordings"
# How many replies the model gave. One of each was to the subagent.
REPLIES = {"codex": 8, "codex-0.125": 8, "gemini": 7}


def main_file(folder):
    return min([*folder.glob("sessions/*/*/*/*.jsonl"), *folder.glob("chats/*.jsonl")])


class Story:
    """Keeps entries as the board does: the latest of each id."""

    def __init__(self, name, folder=None):
        folder = folder or RECORDINGS / name
        reader = ADAPTERS[name.partition("-")[0]].reader
        redactor = Redactor("/work/api", keeps_messages=True)
        self.transcript = Transcript(reader(str(folder), str(main_file(folder)), redactor))
        self._entries = {}
        self.read()

    def read(self):
        while self.transcript.unread:
            self.transcript.dig()
        while self.transcript.poll():
            pass
        self._entries.update((entry.id, entry) for entry in self.transcript.take())

    def entries(self, *kinds):
        ordered = sorted(self._entries.values(), key=lambda entry: entry.at)
        return [entry for entry in ordered if not kinds or entry.kind in kinds]

    def upload(self):
        return {
            "about": sharing.public(About().of(self.transcript), "full"),
            "agents": [sharing.public(agent, "full") for agent in self.transcript.agents()],
            "events": [as_event(sharing.public(entry, "full")) for entry in self.entries()],
        }


def copy_of(name, tmp_path):
    return shutil.copytree(RECORDINGS / name, tmp_path / name, dirs_exist_ok=True)


@pytest.mark.parametrize("block", [lines.BLOCK, 300])
@pytest.mark.parametrize("name", REPLIES)
def test_tokens_are_what_was_billed_wherever_the_blocks_end(name, block, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", block)
    story = Story(name)
    assert story.transcript.tokens == cost_of(REPLIES[name])
    _, child = story.transcript.agents()
    assert (child.label, child.tokens) == ("Find callers [[child]]", cost_of(1))
    assert len(story.entries("usage")) == REPLIES[name]


@pytest.mark.parametrize("name", REPLIES)
def test_a_file_read_as_it_grows_gives_the_same_tokens_and_beats(name, tmp_path):
    folder = copy_of(name, tmp_path)
    first, *rest = main_file(folder).read_bytes().splitlines(keepends=True)
    main_file(folder).write_bytes(first)
    story = Story(name, folder)
    for line in rest:
        with main_file(folder).open("ab") as file:
            file.write(line)
        story.read()
    assert story.transcript.tokens == cost_of(REPLIES[name])
    live, afterwards = story.entries("tool"), Story(name).entries("tool")
    assert [(each.id, each.beat) for each in live] == [(each.id, each.beat) for each in afterwards]


@pytest.mark.parametrize("name", REPLIES)
def test_no_command_line_output_or_attached_file_is_in_a_timeline(name):
    assert "hunter2" in main_file(RECORDINGS / name).read_text()
    assert "hunter2" not in json.dumps(Story(name).upload())


def test_a_codex_session_is_told_as_it_happened():
    story = Story("codex")
    assert [entry.text for entry in story.entries("user")] == [
        "Add a module [[work]]",
        "Go on [[limit]]",
    ]
    assert [(entry.tool, entry.ok) for entry in story.entries("results")] == [
        ("Bash", True),
        ("apply_patch", True),
        ("Bash", False),
        ("wait_agent", True),
    ]
    assert "src/b.py" in [entry.path for entry in story.entries("tool")]
    [order], [report] = story.entries("order"), story.entries("report")
    assert (order.text, report.text, report.ok) == ("Find callers [[child]]", "Found two.", True)
    assert len(story.entries("compact")) == 1
    assert story.entries("finish")[-1].problem == "usage limit"
    assert story.transcript.titles.generated == "A scripted session"


def test_a_gemini_session_is_told_once_although_compression_repeats_it():
    story = Story("gemini")
    assert [entry.text for entry in story.entries("user")] == [
        "Look around [[work]]",
        "Read @notes.txt and go on [[more]]",
        "Thanks [[more]]",
        "Once more [[bad]]",
    ]
    assert [entry.text for entry in story.entries("say")] == ["Looking.", *["Done."] * 3]
    assert [(entry.tool, entry.ok) for entry in story.entries("results")] == [
        ("read_file", True),
        ("run_shell_command", False),
    ]
    kinds = [entry.kind for entry in story.entries("order", "report", "compact")]
    assert kinds == ["order", "report", "compact"]
    assert story.entries("finish")[-1].problem == "API error"


def test_geminis_summary_names_the_session(tmp_path):
    folder = copy_of("gemini", tmp_path)
    assert Story("gemini", folder).transcript.titles.generated == ""
    with main_file(folder).open("ab") as file:
        file.write(encoded({"$set": {"summary": "A tour"}}))
    assert Story("gemini", folder).transcript.titles.generated == "A tour"


def test_geminis_quota_gives_its_reset_time_where_it_names_one(tmp_path):
    message = "[API Error: You have exhausted your capacity. Your quota will reset after 1h2m3s.]"
    record = {"type": "error", "timestamp": "2027-01-15T08:00:00Z", "content": message}
    (tmp_path / "chat.jsonl").write_bytes(encoded(record))
    assert chats.ending(str(tmp_path / "chat.jsonl")).resets_at == 1_800_000_000 + 3723


@pytest.mark.parametrize("name", REPLIES)
def test_an_old_session_can_be_replayed_with_its_subagent(name, desk, user, tmp_path):
    folder = copy_of(name, tmp_path)
    main = main_file(folder)
    [child] = {*folder.glob("sessions/**/*.jsonl"), *folder.glob("chats/**/*.jsonl")} - {main}
    assert "a subagent's" in desk.standup("replay", child, check=False).stderr
    if name == "codex":
        after_midnight = child.parent.with_name("05")
        after_midnight.mkdir()
        shutil.move(child, after_midnight)
    session_id = json.loads(desk.standup("replay", main, "--json").stdout)["session_id"]
    page = timeline_of(user, session_id)
    assert (page["agent"], page["tokens"]) == (name.partition("-")[0], cost_of(REPLIES[name]))


def spoil(value, data):
    """The JSON value, with one part of it replaced."""
    if isinstance(value, (dict, list)) and value and data.draw(st.integers(0, 4)):
        keys = list(value) if isinstance(value, dict) else range(len(value))
        key = data.draw(st.sampled_from(keys))
        value[key] = spoil(value[key], data)
        return value
    return data.draw(st.sampled_from([None, -1, 1.5, 10**30, "", "\0\ud800", "x" * 300, [1], {}]))


@given(st.sampled_from(list(REPLIES)), st.data())
def test_damaged_records_stop_nothing_and_the_board_takes_the_rest(tmp_path_factory, name, data):
    folder = copy_of(name, tmp_path_factory.mktemp("damaged"))
    records = [json.loads(line) for line in main_file(folder).read_bytes().splitlines()]
    for number in data.draw(st.sets(st.integers(0, len(records) - 1), max_size=12)):
        records[number] = spoil(records[number], data)
    text = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
    main_file(folder).write_text(text + '{"cut short\n{"type":"from the future"}\n')
    story = Story(name, folder)
    assert story.transcript.damaged
    Upload.model_validate({**story.upload(), "sent_at": 1.0})
    ADAPTERS[name.partition("-")[0]].limit(str(main_file(folder)))

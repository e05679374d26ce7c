"""What the installed Claude Code cannot be made to show: races, and its older releases."""

import json
import os

import pytest

from standup_client.agents.claude.records import ClaudeReader
from standup_client.transcripts import lines
from standup_client.transcripts import transcript as reading
from standup_client.transcripts.redactor import Redactor
from standup_client.transcripts.transcript import Transcript
from tests.support.model import USAGE
from tests.support.transcripts import Writer, tokens_of


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "claude"


@pytest.fixture
def main(folder):
    return Writer(folder / "projects/-api/s.jsonl")


def read(folder, path):
    transcript = Transcript(ClaudeReader(str(folder), str(path), Redactor("/work/api", True)))
    while transcript.unread:
        transcript.dig()
    return transcript


def tree(transcript):
    return {agent.id: (agent.label, agent.tokens) for agent in transcript.agents()}


def reports(transcript):
    return [(e.label, e.text, e.ok) for e in transcript.take() if e.kind == "report"]


@pytest.mark.parametrize("place", ["", "s/subagents"], ids=["beside", "in its folder"])
@pytest.mark.parametrize("is_live", [False, True])
def test_a_subagent_with_no_meta_file_is_found_and_named(folder, main, place, is_live):
    main.prompt("Go")
    live = read(folder, main.path)
    call = main.call("Task", description="Look around", prompt="Look")
    for agent_id, session_id, where in (("mine", "s", place), ("theirs", "another", "")):
        path = main.path.parent / where / f"agent-{agent_id}.jsonl"
        child = Writer(path, clock=main.clock, agent_id=agent_id)
        child.session_id = session_id
        child.say("Found it")
    main.result(call, toolUseResult={"status": "completed", "prompt": "Look", "agentId": "mine"})
    live.poll()
    live.poll()
    transcript = live if is_live else read(folder, main.path)
    assert tree(transcript) == {"": (None, tokens_of(1)), "mine": ("Look around", tokens_of(1))}
    assert [label for label, _, _ in reports(transcript)] == ["Look around"]


def test_subagents_in_the_sessions_own_file_share_a_lane(folder, main, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 1000)
    monkeypatch.setattr(reading, "MAX_ENTRIES", 8)
    call = main.call("Task", description="Look around")
    main.prompt("Its order", isSidechain=True)
    for _ in range(20):
        main.say("Found it", isSidechain=True)
    main.result(call)
    transcript = read(folder, main.path)
    assert tree(transcript) == {"": (None, tokens_of(1)), "inline": ("Subagents", tokens_of(20))}
    assert {entry.agent for entry in transcript.take() if entry.kind == "say"} == {"inline"}


def test_a_fork_has_none_of_the_subagents_that_its_history_names(folder, main):
    main.result(main.call("Agent"), toolUseResult={"prompt": "Look", "agentId": "elsewhere"})
    assert list(tree(read(folder, main.path))) == [""]


def test_a_report_that_names_only_its_task_is_found_in_history(folder, main, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK", 300)
    call = main.call("Agent", description="Look")
    main.result(call, toolUseResult={"isAsync": True, "prompt": "Look", "agentId": "a"})
    main.subagent("a", call, "Look").say("Found it")
    notice = "<task-notification>\n<task-id>{}</task-id>\n<status>completed</status>"
    main.prompt(notice.format("a-command"))
    main.prompt(notice.format("a"))
    assert reports(read(folder, main.path)) == [("Look", "Found it", True)]


@pytest.mark.parametrize("only_totals", [False, True])
def test_an_advisors_tokens_count_and_the_replys_own_count_once(folder, main, only_totals):
    record = json.loads(main.reply_line({"type": "text", "text": "Advised"}))
    steps = [{**USAGE, "type": kind} for kind in ("message", "advisor_message", "compaction")]
    record["message"]["usage"]["iterations"] = steps
    line = json.dumps(record, separators=(",", ":")).encode() + b"\n"
    reader = ClaudeReader(str(folder), str(main.path), Redactor("", keeps_messages=False))
    reader.read("", [line], only_totals)
    assert reader.counter.total() == tokens_of(3)


@pytest.mark.parametrize("linked", ["projects", "projects/-api"])
def test_a_linked_folder_is_read_but_no_link_out_of_it(folder, main, tmp_path, linked):
    child = main.subagent("a", main.call("Agent"), "Look")
    child.say("Found it")
    private = Writer(tmp_path / "private/s.jsonl")
    private.say("Private")
    (child.path.parent / "agent-b.jsonl").symlink_to(private.path)
    os.rename(folder / linked, tmp_path / "disk")
    (folder / linked).symlink_to(tmp_path / "disk")
    assert read(folder, main.path).tokens == tokens_of(2)


def test_the_name_that_a_branch_is_given_does_not_outlast_its_task(folder, main):
    main.prompt("Fix the login timeout")
    title = {"type": "custom-title", "customTitle": "Fix the login timeout (Branch 2)"}
    main.append(json.dumps(title).encode() + b"\n")
    main.prompt("Now add rate limits")
    assert read(folder, main.path).titles.best == "Now add rate limits"

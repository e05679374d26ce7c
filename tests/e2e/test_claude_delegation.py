"""The real Claude Code, as it hands work to workflows, teammates and nested subagents."""

import pytest

from tests.support.claude import ClaudeCode, answer_dialog, kill_panes, say
from tests.support.model import Gate, use
from tests.support.transcripts import timeline_of, tokens_of
from tests.support.waiting import eventually

WORKFLOW = """export const meta = {name: 'audit', description: 'Audit the code', phases: []};
return await agent('[[auditor]]', {label: 'Read the code'})"""
HIRE = use("Agent", description="Read the docs", prompt="[[mate]]", name="reader")


@pytest.fixture
def repo(desk):
    repo = desk.repo()
    desk.standup("init", cwd=repo)
    return repo


@pytest.fixture
def claude(desk, model):
    claude = ClaudeCode(desk, model)
    claude.env["CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS"] = "1"
    return claude


def expect_labels(user, session_id, *labels):
    def shown():
        row = user.rows()[session_id]
        return row["state"], sorted(each["label"] or "" for each in row["subagents"])

    eventually(lambda: shown() == ("waiting", sorted(labels)), explain=shown)


def expect_events(user, session_id, kind, field, values):
    def shown():
        events = timeline_of(user, session_id)["events"]
        return [event.get(field) for event in events if event["kind"] == kind]

    eventually(lambda: shown() == values, explain=shown)


def test_a_workflows_agents_and_a_compaction_are_shown_and_counted(user, model, repo, claude):
    auditing = Gate()
    model.scripts = {
        "main": [use("Workflow", script=WORKFLOW), {"text": "Started."}],
        "auditor": [use("Read", file_path=repo / "src/a.py"), auditing],
    }
    terminal = claude.interactive(repo, "--allowedTools", "Workflow")
    me = terminal.session_id
    say(terminal, "[[main]]")
    auditing.wait()
    expect_labels(user, me, "Workflow: Audit the code", "Read the code")
    auditing.open()
    user.expect(me, state="your_turn", subagents=[], tokens=tokens_of(5))

    say(terminal, "/compact")
    terminal.expect("Compacted")
    # It asks for a summary twice, since the scripted one is none.
    user.expect(me, tokens=tokens_of(7))

    def agents():
        return {agent["label"]: agent["tokens"] for agent in timeline_of(user, me)["agents"]}

    eventually(lambda: agents() == {None: tokens_of(5), "Read the code": tokens_of(2)}, 15, agents)


def test_a_lead_waits_for_its_teammate_whose_message_is_no_prompt(user, model, repo, claude):
    reading = Gate(use("SendMessage", to="team-lead", message="All read", summary="Read"))
    model.scripts = {
        "main": [HIRE, {"text": "Started."}],
        "mate": [use("Read", file_path=repo / "src/a.py"), reading],
    }
    lead = claude.interactive(repo, "--teammate-mode", "in-process")
    me = lead.session_id
    say(lead, "[[main]]")
    reading.wait()
    lead.expect("Started.")
    expect_labels(user, me, "Read the docs")
    expect_events(user, me, "report", "label", [])
    reading.open()
    expect_events(user, me, "report", "label", ["Read the docs"])
    user.expect(me, state="your_turn", subagents=[], last_prompt="[[main]]")
    expect_events(user, me, "user", "text", ["[[main]]"])
    page = timeline_of(user, me)
    [order] = [event for event in page["events"] if event["kind"] == "order"]
    assert [agent["call"] for agent in page["agents"]] == [None, order["call"]]


def test_a_lead_waits_for_a_teammate_in_a_pane_only_while_that_works(
    request, user, model, repo, claude
):
    reading, finishing = Gate(use("Bash", command="touch x")), Gate()
    model.scripts = {"main": [HIRE, {"text": "Started."}], "mate": [reading, finishing]}
    lead = claude.interactive(repo, "--teammate-mode", "tmux")
    request.addfinalizer(lambda: kill_panes(lead))
    me = lead.session_id
    say(lead, "[[main]]")
    reading.wait()
    expect_labels(user, me, "Teammates in other panes")
    [mate] = user.rows().keys() - {me}
    user.expect(mate, state="working")

    reading.open()
    user.expect(me, state="needs_you")
    answer_dialog(lead, "Enter")
    expect_labels(user, me, "Teammates in other panes")
    finishing.open()
    user.expect(mate, state="your_turn")
    expect_events(user, me, "report", "label", ["Read the docs"])
    user.expect(me, state="your_turn", subagents=[])


def test_a_subagent_that_delegated_still_reports(desk, user, model, repo):
    inner = Gate()
    model.scripts = {
        "main": [use("Agent", description="Outer", prompt="[[outer]]"), {"text": "Delegated."}],
        "outer": [use("Agent", description="Inner", prompt="[[inner]]", run_in_background=True)],
        "inner": [inner],
    }
    terminal = ClaudeCode(desk, model).interactive(repo)
    me = terminal.session_id
    say(terminal, "[[main]]")
    inner.wait()
    expect_events(user, me, "finish", "ok", [True, True])
    inner.open()
    expect_events(user, me, "report", "label", ["Inner", "Outer"])

"""States, from recordings of the real CLI and from its status file."""

import itertools
import json
import os
import shutil
import subprocess
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from board.presence.inputs import Report
from standup_client.agents import ADAPTERS
from standup_client.git.checkout import Place
from standup_client.relay import reports
from standup_client.relay.daemon import TICK
from standup_client.relay.state import Survey
from standup_client.relay.watcher import LEASE
from tests.support.tools import ROOT


def recording(name):
    lines = (ROOT / f"tests/recordings/hooks/{name}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def play(relay, name):
    for record in recording(name):
        if session := relay.hear(record["payload"], **record["env"]):
            yield session


def states(relay, name):
    seen = ("ended" if session.ended_at else session.state for session in play(relay, name))
    return " ".join(state for state, _ in itertools.groupby(seen))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("permission", "your_turn working needs_you working your_turn ended"),
        ("denied", "working your_turn ended"),
        ("subagent_error", "working waiting working your_turn ended"),
        ("limit_subscription_interactive", "your_turn working your_turn working needs_you ended"),
    ],
)
def test_a_recording_goes_through_the_states_that_a_person_saw(relay, name, expected):
    assert states(relay, name) == expected


def test_subagents_are_labelled_by_description_and_keep_their_parent_waiting(relay):
    seen = [
        (s.state, s.in_turn, [sub.label for sub in s.subagents.values()], s.last_prompt)
        for s in play(relay, "subagent")
    ]
    assert ("waiting", True, ["Write notes", "Nested"], "[[main]]") in seen
    assert ("waiting", False, ["Default mode", "In worktree"], "[[main]]") in seen
    assert seen[-2] == ("your_turn", False, [], "[[main]]")


def test_a_subagents_limit_and_other_api_errors_park_nothing(relay):
    assert not any(session.parking for session in play(relay, "subagent_error"))
    session = relay.hook("StopFailure", error="authentication_failed")
    assert (session.state, session.waiting_for, session.parking) == (
        "needs_you",
        "API error: sign-in",
        "",
    )
    assert relay.hook("StopFailure", error="rate_limit").parking == "usage limit"


def test_compact_adds_no_subagents_and_clear_leaves_one_session(relay):
    for session in play(relay, "interactive_compact_clear"):
        assert session.subagents == {}
        assert len(relay.state.live()) <= 1


def test_a_new_id_in_the_same_process_ends_the_old_one_even_without_a_goodbye(relay):
    relay.hook("SessionStart")
    relay.hook("SessionStart", session_id="b", source="clear")
    assert [session.session_id for session in relay.state.live()] == ["b"]


def test_repeated_and_late_events_revive_nothing_but_a_resume_does(relay):
    events = recording("basic")
    for record in [*(record for record in events for _ in range(2)), *events]:
        relay.hear(record["payload"])
    assert relay.state.live() == []
    relay.hear({**events[0]["payload"], "source": "resume"})
    assert len(relay.state.live()) == 1


def test_a_permission_prompt_stands_while_subagents_and_other_tools_work(relay):
    relay.hook("UserPromptSubmit", prompt="Go")
    relay.hook("PermissionRequest", tool_name="Bash")
    relay.hook("PreToolUse", tool_name="Bash", agent_id="sub")
    relay.hook("PostToolUse", tool_name="Bash", agent_id="sub")
    session = relay.hook("PostToolUse", tool_name="Read")
    assert (session.state, session.waiting_for) == ("needs_you", "permission: Bash")


def test_the_status_file_tells_of_an_approval_and_of_escape(relay):
    relay.status("idle")
    session = relay.hook("UserPromptSubmit", prompt="Go")
    relay.daemon.tick()
    assert session.state == "working"
    relay.hook("PermissionRequest", tool_name="Bash")
    relay.status("waiting", waitingFor="permission prompt")
    assert session.waiting_for == "permission: Bash"
    relay.status("busy")
    assert session.state == "working"
    relay.status("idle", sessionId="another")
    relay.status("something new")
    assert session.state == "working"
    relay.status("idle")
    assert session.state == "your_turn"


def test_escape_shows_while_a_background_command_runs(relay):
    session = relay.hook("UserPromptSubmit", prompt="Go")
    relay.status("shell")
    assert session.state == "your_turn"


def test_a_permission_that_another_hook_grants_needs_nobody(relay):
    session = relay.hook("UserPromptSubmit", prompt="Go")
    relay.status("busy")
    relay.hook("PermissionRequest", tool_name="Bash")
    relay.wait(1)
    assert session.state == "needs_you"
    relay.wait(2)
    assert session.state == "working"


def test_a_stop_that_another_hook_blocks_is_not_the_end_of_the_turn(relay):
    session = relay.hook("UserPromptSubmit", prompt="Go")
    relay.status("busy")
    relay.hook("Stop")
    relay.wait(3)
    assert session.state == "working"
    relay.status("idle")
    assert session.state == "your_turn"


def test_a_session_that_wakes_by_itself_at_the_reset_asks_who_has_its_work(relay):
    relay.hook("UserPromptSubmit", prompt="Go", prompt_id="1")
    session = relay.hook("StopFailure", error="rate_limit")
    mailbox = relay.state.mailboxes["a"]
    mailbox.settle(mailbox.question(), alone=True)
    relay.hook("PreToolUse", tool_name="Bash", prompt_id="1")
    assert mailbox.question() is not None
    assert (session.state, session.parking, session.turn == "1") == ("working", "", False)


def test_a_mere_reply_is_not_work_and_a_tool_call_is(relay):
    relay.hook("UserPromptSubmit", prompt="Thanks")
    assert not relay.hook("Stop").worked
    relay.hook("UserPromptSubmit", prompt="One more thing")
    assert relay.hook("PreToolUse", tool_name="Bash").worked


def test_a_release_that_names_no_process_is_found_as_the_hooks_parent(relay):
    (relay.machine.home / "claude").symlink_to(shutil.which("sh"))
    script = relay.machine.write("idle.sh", "read line")
    claude = relay.machine.start(relay.machine.home / "claude", script, stdin=subprocess.PIPE)
    relay.env.update(CLAUDE_PID="", ppid=str(os.getpid()))
    assert relay.hook("SessionStart").pid == 0
    relay.env["ppid"] = str(claude.pid)
    assert relay.hook("Stop").pid == claude.pid


def test_without_a_status_file_the_transcript_tells_of_escape(relay, clock):
    path = relay.machine.home / "a.jsonl"
    session = relay.hook("UserPromptSubmit", prompt="Go", transcript_path=str(path))
    record = {
        "type": "user",
        "timestamp": datetime.fromtimestamp(clock() + 1, UTC).isoformat(),
        "message": {"content": [{"type": "text", "text": "[Request interrupted by user]"}]},
    }
    path.write_text(json.dumps(record) + '\n{"type": "last-prompt"}\n{"type": "us')
    relay.daemon.tick()
    assert session.state == "your_turn"


def test_sessions_without_hooks_are_seen_only_while_someone_follows(relay):
    relay.status("busy")
    assert relay.state.live() == []
    relay.follow()
    relay.status("busy", procStart="1")
    assert relay.state.live() == []
    relay.status("waiting", waitingFor="input needed")
    [session] = relay.state.live()
    assert (session.state, session.waiting_for) == ("needs_you", "a question")
    for _ in range(LEASE):
        relay.wait(TICK)
    assert relay.state.live() == []


def test_a_followed_session_outlasts_a_laptops_sleep(relay):
    relay.follow()
    relay.status("idle")
    relay.wait(3600)
    assert len(relay.state.live()) == 1


def test_followed_sessions_are_not_shown_to_the_board_of_a_later_login(relay):
    relay.follow()
    relay.status("idle")
    first = relay.state.config.url
    relay.machine.log_in("http://127.0.0.1:10", "token")
    relay.state.reload_config()
    assert relay.state.unsent == {}
    relay.daemon.watcher.follow(relay.env["CLAUDE_CONFIG_DIR"], "summary", first)
    relay.status("busy")
    assert relay.state.sessions == {}


def test_the_relay_leaves_a_minute_after_its_last_session(relay, clock):
    relay.hook("SessionStart")
    clock.advance(3600)
    relay.daemon.tick()
    relay.state.forget(relay.hook("SessionEnd"))
    for seconds, stopping in ((58, False), (2, True)):
        clock.advance(seconds)
        relay.daemon.tick()
        assert relay.state.stopping.is_set() is stopping


def test_at_the_facts_level_no_words_are_kept(relay):
    relay.env["STANDUP_SHARE"] = "facts"
    relay.hook("UserPromptSubmit", prompt="Private", session_title="Private")
    relay.hook("PreToolUse", tool_name="Agent", tool_input={"description": "Private"})
    session = relay.hook("SubagentStart", agent_id="s", agent_type="Explore")
    assert session.subagents["s"].label == "Explore"
    assert "Private" not in repr(session)


FIELDS = "session_id cwd prompt prompt_id tool_name tool_input tool_use_id file_path command description agent_id agent_type source error background_tasks id type status session_title transcript_path notification_type"
NAMES = st.sampled_from(FIELDS.split())
TEXT = st.text(st.characters(), max_size=8) | st.sampled_from(
    ["Read", "Write", "Agent", "subagent", "running", "rate_limit", "/", "x" * 5000]
)
VALUES = st.recursive(
    TEXT | st.none() | st.integers(),
    lambda v: st.lists(v, max_size=2) | st.dictionaries(NAMES, v, max_size=3),
    max_leaves=5,
)
HOOKS = st.sampled_from(
    [(name, hook) for name, adapter in ADAPTERS.items() for hook in adapter.hooks]
)


@given(events=st.lists(st.tuples(HOOKS, st.dictionaries(NAMES, VALUES, max_size=4)), max_size=5))
def test_whatever_a_hook_says_the_board_accepts_the_report(relay, events):
    state = relay.state
    for table in (state.sessions, state.departed, state.unsent):
        table.clear()
    for (agent, hook), fields in events:
        payload = {
            "session_id": "a",
            "cwd": str(relay.machine.home),
            "hook_event_name": hook,
            **fields,
        }
        relay.daemon.intake.hear({**relay.env, "agent": agent}, json.dumps(payload).encode())
    with state.lock:
        for session in state.sessions.values():
            state.surveys[session.root] = Survey(None, Place("api", "api", "/", None))
            report = reports.report(
                state, session, state.mailboxes[session.session_id].question(), True
            )
            assert Report.model_validate_json(json.dumps(report)).session_id == session.session_id

"""States, from recordings of the real CLI and from its status file."""

import itertools
import json
import os
import shutil
import subprocess
from datetime import UTC, datetime

import pytest

from standup_client.relay.core.polling import POLL_EVERY
from standup_client.relay.core.state import MAX_SESSIONS
from standup_client.relay.core.verbs import LEASE_POLLS
from tests.support.tools import ROOT


def recording(name):
    lines = (ROOT / f"tests/recordings/hooks/{name}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def play(relay, name):
    for record in recording(name):
        if session := relay.hear(record["payload"], **record["env"]):
            yield session


def states(relay, name):
    seen = ("ended" if session.ending else session.shown.state for session in play(relay, name))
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
        (
            s.shown.state,
            s.foremost.in_turn,
            [sub.label for sub in s.foremost.subagents.values()],
            s.titles.last_prompt,
        )
        for s in play(relay, "subagent")
    ]
    assert ("waiting", True, ["Write notes", "Nested"], "[[main]]") in seen
    assert ("waiting", False, ["Default mode", "In worktree"], "[[main]]") in seen
    assert seen[-2] == ("your_turn", False, [], "[[main]]")


def test_a_subagents_limit_and_other_api_errors_park_nothing(relay):
    assert not any(session.parking for session in play(relay, "subagent_error"))
    session = relay.hook("StopFailure", error="authentication_failed")
    assert (session.shown.state, session.foremost.waiting_for, session.parking) == (
        "needs_you",
        "API error: sign-in",
        None,
    )
    assert relay.hook("StopFailure", error="rate_limit").parking.reason == "usage limit"


def test_compact_adds_no_subagents_and_clear_leaves_one_session(relay):
    for session in play(relay, "interactive_compact_clear"):
        assert session.foremost.subagents == {}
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
    assert (session.shown.state, session.foremost.waiting_for) == ("needs_you", "permission: Bash")


def test_the_status_file_tells_of_an_approval_and_of_escape(relay):
    relay.status("idle")
    session = relay.hook("UserPromptSubmit", prompt="Go")
    relay.wait()
    assert session.shown.state == "working"
    relay.hook("PermissionRequest", tool_name="Bash")
    relay.status("waiting", waitingFor="permission prompt")
    assert session.foremost.waiting_for == "permission: Bash"
    relay.status("busy")
    assert session.shown.state == "working"
    relay.status("idle", sessionId="another")
    relay.status("something new")
    assert session.shown.state == "working"
    relay.status("idle")
    assert session.shown.state == "your_turn"


def test_escape_shows_while_a_background_command_runs(relay):
    session = relay.hook("UserPromptSubmit", prompt="Go")
    relay.status("shell")
    assert session.shown.state == "your_turn"


def test_a_permission_that_another_hook_grants_needs_nobody(relay):
    session = relay.hook("UserPromptSubmit", prompt="Go")
    relay.status("busy")
    relay.hook("PermissionRequest", tool_name="Bash")
    relay.wait(1)
    assert session.shown.state == "needs_you"
    relay.wait(2)
    assert session.shown.state == "working"


def test_a_stop_that_another_hook_blocks_is_not_the_end_of_the_turn(relay):
    session = relay.hook("UserPromptSubmit", prompt="Go")
    relay.status("busy")
    relay.hook("Stop")
    relay.wait(3)
    assert session.shown.state == "working"
    relay.status("idle")
    assert session.shown.state == "your_turn"


def test_a_session_that_wakes_by_itself_at_the_reset_asks_who_has_its_work(relay):
    relay.hook("UserPromptSubmit", prompt="Go", prompt_id="1")
    session = relay.hook("StopFailure", error="rate_limit")
    mailbox = relay.state.mailboxes["a"]
    mailbox.settle(mailbox.asked, is_alone=True)
    relay.hook("PreToolUse", tool_name="Bash", prompt_id="1")
    assert mailbox.has_question
    assert (session.shown.state, session.parking, session.turn.mark == "1") == (
        "working",
        None,
        False,
    )


def test_a_mere_reply_is_not_work_and_a_tool_call_is(relay):
    relay.hook("UserPromptSubmit", prompt="Thanks")
    assert not relay.hook("Stop").turn.has_worked
    relay.hook("UserPromptSubmit", prompt="One more thing")
    assert relay.hook("PreToolUse", tool_name="Bash").turn.has_worked


def test_a_release_that_names_no_process_is_found_as_the_hooks_parent(relay):
    (relay.machine.home / "claude").symlink_to(shutil.which("sh"))
    script = relay.machine.write("idle.sh", "read line")
    claude = relay.machine.start(relay.machine.home / "claude", script, stdin=subprocess.PIPE)
    relay.env.update(CLAUDE_PID="", ppid=str(os.getpid()))
    assert relay.hook("SessionStart").foremost.pid == 0
    relay.env["ppid"] = str(claude.pid)
    assert relay.hook("Stop").foremost.pid == claude.pid


def test_without_a_status_file_the_transcript_tells_of_escape(relay, clock):
    path = relay.machine.home / "a.jsonl"
    session = relay.hook("UserPromptSubmit", prompt="Go", transcript_path=str(path))
    record = {
        "type": "user",
        "timestamp": datetime.fromtimestamp(clock() + 1, UTC).isoformat(),
        "message": {"content": [{"type": "text", "text": "[Request interrupted by user]"}]},
    }
    path.write_text(json.dumps(record) + '\n{"type": "last-prompt"}\n{"type": "us')
    relay.wait()
    assert session.shown.state == "your_turn"


def test_sessions_without_hooks_are_seen_only_while_someone_follows(relay):
    relay.status("busy")
    assert relay.state.live() == []
    relay.follow()
    relay.status("busy", procStart="1")
    assert relay.state.live() == []
    relay.status("waiting", waitingFor="input needed")
    [session] = relay.state.live()
    assert (session.shown.state, session.foremost.waiting_for) == ("needs_you", "a question")
    for _ in range(LEASE_POLLS):
        relay.wait(POLL_EVERY)
    assert relay.state.live() == []


def test_a_followed_session_outlasts_a_laptops_sleep(relay):
    relay.follow()
    relay.status("idle")
    relay.wait(3600)
    assert len(relay.state.live()) == 1


def test_followed_sessions_are_not_shown_to_the_board_of_a_later_login(relay):
    relay.follow()
    relay.status("idle")
    relay.log_in("http://127.0.0.1:10")
    assert relay.state.outgoing.unsent == {}
    relay.follow()
    relay.status("busy")
    assert relay.state.sessions == {}


def test_a_second_process_comes_and_goes_beside_the_first(relay):
    second = {"CLAUDE_PID": str(relay.machine.start("sleep", "3600").pid)}
    session = relay.hook("PermissionRequest", tool_name="Bash")
    relay.hook("SessionStart", second, source="resume")
    relay.hook("UserPromptSubmit", second, prompt="And this")
    relay.hook("Stop", second)
    relay.hook("SessionEnd", second)
    assert relay.state.live() == [session]
    assert (session.shown.state, session.foremost.pid) == ("needs_you", os.getpid())
    assert relay.hook("SessionEnd").ending


def test_a_hook_that_was_held_up_does_not_undo_what_happened_since(relay, clock):
    prompted_at = str(clock())
    relay.status("idle")
    session = relay.hook("UserPromptSubmit", {"at": prompted_at}, prompt="Go")
    relay.wait()
    assert session.shown.state == "your_turn"


def test_a_request_that_may_be_answered_unasked_counts_once_a_person_is_seen_to_be_asked(relay):
    unattended = {"CLAUDE_CODE_SESSION_ATTENDED": "0"}
    relay.hook("UserPromptSubmit", unattended, prompt="Go")
    session = relay.hook("PermissionRequest", unattended, tool_name="Bash")
    assert session.shown.state == "working"
    relay.status("waiting")
    assert (session.shown.state, session.foremost.waiting_for) == ("needs_you", "permission: Bash")


def test_a_process_that_is_only_kept_warm_is_no_session(relay):
    relay.follow()
    relay.status("idle", spare=True)
    assert relay.state.sessions == {}


def test_one_session_too_many_takes_the_place_of_the_quietest(relay):
    relay.env["CLAUDE_PID"] = ""
    for number in range(MAX_SESSIONS + 1):
        relay.hook("SessionStart", session_id=f"s{number}")
    assert list(relay.state.sessions)[:: MAX_SESSIONS - 1] == ["s1", f"s{MAX_SESSIONS}"]
    assert relay.state.outgoing.unsent.keys() <= relay.state.sessions.keys()


def test_the_relay_is_needed_until_the_board_has_heard_the_last_goodbye(relay):
    relay.hook("SessionStart")
    session = relay.hook("SessionEnd")
    assert relay.state.is_needed
    relay.state.forget(session)
    assert not relay.state.is_needed

"""Cursor cannot run here. These payloads follow its documentation."""

import json

import pytest

from standup_client.agents.cursor.adapter import Cursor
from standup_client.wiring.launcher import hook_command

CHAT = "chat-1"


@pytest.fixture
def repo(desk):
    return desk.repo()


@pytest.fixture
def fire(desk, repo):
    """Runs the hook of each wiring, with the payload appended as Cursor does it."""

    def fire(event, turn="", wirings=("cursor",), **fields):
        payload = {
            "hook_event_name": event,
            "conversation_id": CHAT,
            "generation_id": turn,
            "cursor_version": "3.18.25",
            "workspace_roots": [str(repo)],
            "cwd": "",
            "transcript_path": str(desk.home / "chat.jsonl"),
            **fields,
        }
        document = f" <<'END'\n{json.dumps(payload)}\nEND"
        outputs = [
            desk.run("sh", "-c", hook_command(agent, portable=False) + document).stdout
            for agent in wirings
        ]
        return [json.loads(output) for output in outputs if output]

    return fire


def test_no_wired_event_can_block():
    gates = ("before", "pre", "subagentStart")
    assert not [event for event in Cursor.hooks if event.startswith(gates)]


def test_a_chat_is_followed_without_any_word_of_its_prompts(desk, user, repo, fire):
    fire("sessionStart")
    user.expect(CHAT, agent="cursor", repo="api", state="your_turn")
    path = desk.write(repo / "src/b.py", "b = 1\n")
    fire("afterFileEdit", "turn-1", file_path=str(path))
    user.expect(CHAT, state="working", files=["src/b.py"])
    fire("stop", "turn-1", status="aborted")
    fire("postToolUseFailure", "turn-1", tool_name="Shell")
    user.expect(CHAT, state="your_turn")
    [session] = json.loads(desk.standup("relay", "status", "--json").stdout)["sessions"]
    assert (session["pid"], session["state"]) == (0, "your_turn")

    desk.standup("done", cwd=repo, env={"CURSOR_CONVERSATION_ID": CHAT})
    user.expect(CHAT, state="done")
    fire("afterAgentThought", "turn-2")
    user.expect(CHAT, state="working")
    fire("stop", "turn-2", status="error")
    user.expect(CHAT, state="needs_you")
    fire("sessionEnd")
    user.expect_gone(CHAT)
    fire("postToolUse", "turn-2", tool_name="Grep")
    assert not json.loads(desk.standup("relay", "status", "--json").stdout)["sessions"]
    fire("postToolUse", "turn-3", tool_name="Grep")
    user.expect(CHAT, state="working")


def test_claudes_hooks_run_by_cursor_give_one_row_and_one_notice(desk, user, repo, fire):
    desk.agent("coworker", desk.worktree(repo, "login")).write("src/a.py", "a = 2\n")
    user.expect("coworker", files=["src/a.py"])
    both, path = ("claude", "cursor"), str(repo / "src/a.py")
    read = {"tool_name": "Read", "tool_input": {"file_path": path}, "tool_use_id": "a\nb"}
    answers = fire("sessionStart", wirings=both, session_id=CHAT)
    assert not fire("beforeSubmitPrompt", "turn-1", ["claude"], prompt="Add caching")
    assert not fire("preToolUse", "turn-1", ["claude"], **read)
    user.expect(CHAT, agent="cursor", last_prompt="Add caching", activity="Read src/a.py")
    assert not fire("afterFileEdit", "turn-1", file_path=str(repo / "README.md"))
    answers += fire("postToolUse", "turn-1", both, **read)

    told = "".join(answer["additional_context"] for answer in answers)
    assert told.count("your session id") == told.count("unmerged changes") == 1
    assert set(user.rows()) == {"coworker", CHAT}


def test_a_subagent_that_names_no_parent_leaves_no_ghost(user, fire):
    fire("postToolUse", "turn-1", conversation_id="child", transcript_path=None, tool_name="Grep")
    fire("sessionStart", transcript_path=None)
    user.expect(CHAT, state="your_turn")
    fire("postToolUse", "turn-2", transcript_path=None, tool_name="Grep")
    user.expect(CHAT, state="working")
    assert list(user.rows()) == [CHAT]

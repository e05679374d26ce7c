"""Cursor cannot run here. These payloads follow its documentation."""

import json

import pytest

from standup_client.agents.cursor.adapter import Cursor
from standup_client.wiring.launcher import hook_command
from tests.support.waiting import eventually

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
    fire("beforeSubmitPrompt", "turn-1", ["claude"], prompt="Add caching")
    fire("preToolUse", "turn-1", ["claude"], **read)
    user.expect(CHAT, agent="cursor", last_prompt="Add caching", activity="Read src/a.py")
    assert not fire("afterFileEdit", "turn-1", file_path=str(repo / "README.md"))
    answers += fire("postToolUse", "turn-1", both, **read)

    told = "".join(answer["additional_context"] for answer in answers)
    assert told.count("your session id") == told.count("unmerged changes") == 1
    assert set(user.rows()) == {"coworker", CHAT}


def test_a_subagent_that_names_no_parent_leaves_no_ghost(user, fire):
    fire("sessionStart", transcript_path=None)
    user.expect(CHAT, state="your_turn")
    fire("postToolUse", "turn-1", conversation_id="child", transcript_path=None, tool_name="Grep")
    fire("postToolUse", "turn-2", transcript_path=None, tool_name="Grep")
    user.expect(CHAT, state="working")
    assert list(user.rows()) == [CHAT]


def test_a_chat_with_transcripts_turned_off_is_no_subagent(user, fire):
    fire("afterAgentThought", "turn-1", transcript_path=None)
    user.expect(CHAT, state="working")
    fire("sessionStart", conversation_id="other", transcript_path=None)
    fire("sessionEnd", transcript_path=None)
    user.expect_gone(CHAT)
    fire("postToolUse", "turn-2", transcript_path=None, tool_name="Grep")
    user.expect(CHAT, state="working")


@pytest.mark.parametrize("chat", [CHAT, ""])
def test_an_event_that_can_block_gets_an_answer_that_neither_blocks_nor_grants(fire, chat):
    borrowed = {"wirings": ["claude"], "conversation_id": chat}
    assert fire("beforeSubmitPrompt", "turn-1", prompt="Go", **borrowed) == [{"continue": True}]
    assert fire("preToolUse", "turn-1", tool_name="Shell", **borrowed) == [{}]


def test_a_chat_follows_its_edits_into_the_workspaces_second_repo(desk, user, repo, fire):
    web = desk.repo("web", "git@github.com:acme/web.git")
    desk.agent("coworker", desk.worktree(web, "login")).write("src/a.py", "a = 2\n")
    user.expect("coworker", files=["src/a.py"])
    notes = desk.write("notes/todo.md", "").parent
    workspace = {"workspace_roots": [str(notes), str(repo), str(web)]}
    fire("sessionStart", **workspace)
    user.expect(CHAT, repo="api")

    edit = {"file_path": str(desk.write(web / "src/a.py", "a = 3\n"))}
    fire("postToolUse", "turn-1", tool_name="Write", tool_input=edit, **workspace)
    fire("stop", "turn-1", **workspace)
    user.expect(CHAT, repo="web", files=["src/a.py"], state="your_turn")
    eventually(lambda: user.rows()[CHAT]["overlaps"])


def test_a_second_repo_that_is_off_the_board_keeps_a_chats_words_off_it(desk, user, repo, fire):
    secret = desk.repo("secret", None)
    desk.git(secret, "config", "standup.share", "off")
    workspace = {"workspace_roots": [str(repo), str(secret)]}
    fire("beforeSubmitPrompt", "turn-1", ["claude"], prompt="Add caching", **workspace)
    user.expect(CHAT, last_prompt="Add caching")
    read = {"file_path": str(secret / "src/a.py")}
    fire("postToolUse", "turn-1", tool_name="Read", tool_input=read, **workspace)
    user.expect(CHAT, repo="api", last_prompt=None)

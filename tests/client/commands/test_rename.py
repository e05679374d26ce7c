"""Rows' names, as the verbs give and show them."""

import json

import pytest

from standup_client import __version__
from standup_client.api.board import Board
from standup_client.commands.version_check import upgrade_advice
from tests.support.stand_ins import Loopback, answering
from tests.support.tools import STANDUP

ID = "18d69850-0000-4000-8000-000000000000"


def test_a_row_is_renamed_by_its_short_id_until_that_is_undone(desk, user):
    user.post(ID, goal="Ship")
    user.request("POST", f"/sessions/{ID}/park", {}).raise_for_status()
    assert desk.standup("rename", "18d6", "Login").stdout == '18d69850 is now called "Login"\n'
    assert desk.standup("list").stdout.count("Login") == 2
    desk.standup("rename", "18d69850", "--undo")
    assert [row["name"] for row in user.rows().values()] == ["Ship", "Ship"]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["a", "Login"], "matches 2 sessions"),
        (["b", "Login"], "no session of yours"),
        (["a1"], "either a name or --undo"),
    ],
)
def test_a_renaming_that_is_unclear_says_why(desk, user, arguments, problem):
    user.post("a1")
    user.post("a2")
    result = desk.standup("rename", *arguments, check=False)
    assert result.returncode
    assert problem in result.stderr


def test_list_shows_a_title_to_its_owner_and_never_to_an_agent(desk, user):
    user.post("a", title="Private title", last_prompt="Private", active_branch="fix/login")
    agent = desk.agent("b", desk.repo())
    for result in (
        desk.standup("list"),
        agent.standup("list"),
        agent.standup("list", "--json"),
        agent.standup("register"),
    ):
        assert "fix/login" in result.stdout
        assert "private" not in result.stdout.lower()
    desk.terminal("sh", "-c", f"{STANDUP} list; sleep 60").expect("Private title")
    listed = json.loads(desk.standup("list", "--json").stdout)["sessions"][0]
    assert listed.items() >= user.rows()["a"].items()


def test_a_script_is_named_by_its_task_and_a_hook_by_a_prompt_that_sets_one(desk, user):
    repo = desk.repo()
    desk.standup("register", "--session-id", "a", "--task", "Nightly build", cwd=repo)
    for prompt in ("Fix the login timeout", "yes", "/exit"):
        desk.standup("register", input=json.dumps({"session_id": "b", "prompt": prompt}), cwd=repo)
    assert [row["name"] for row in user.rows().values()] == [
        "Nightly build",
        "Fix the login timeout",
    ]


def test_a_board_that_names_no_release_is_the_first_and_should_be_upgraded(user):
    with Board(user.url) as board:
        assert upgrade_advice(board) == ""
    answer = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}"
    with Loopback(answering(answer)) as old, Board(old.url) as board:
        versions = f"this machine has standup {__version__} and the board has 0.1.0"
        assert upgrade_advice(board) == f"{versions}; upgrade the board"

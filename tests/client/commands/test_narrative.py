import json

import pytest

from tests.support.stand_ins import BAD_BOARDS, Loopback
from tests.support.tools import STANDUP
from tests.support.waiting import eventually


def test_register_reads_a_hooks_json_and_prints_coworkers(desk, user):
    repo = desk.repo()
    event = json.dumps({"session_id": "a", "cwd": str(repo), "prompt": "Fix login\nplease"})
    assert desk.standup("register", "--goal", "Login", input=event).stdout == ""
    desk.standup("register", "--session-id", "ci", "--type", "runner", "--machine", "ci", cwd=repo)
    heading, line = desk.standup("register", "--session-id", "b", cwd=repo).stdout.splitlines()
    assert (heading, line.split()[0], line.split()[-1]) == ("1 other session in api:", "a", "Login")
    user.expect("a", last_prompt="Fix login", repo_id="github.com/acme/api", active_branch="main")
    desk.standup("deregister", input=event)
    assert set(user.rows()) == {"b", "ci"}


def test_register_with_no_session_invents_none(desk, user):
    assert "--session-id" in desk.standup("register", input="not json").stderr
    assert user.rows() == {}


def test_status_posts_the_narrative_and_done_keeps_the_row(desk, user):
    agent = desk.agent("a", desk.worktree(desk.repo(), "login"))
    agent.standup("status", "--goal", "Ship\n\x1b[2J" + "x" * 5000, "--step", "Test")
    row = user.expect("a", current_step="Test", active_branch="login")
    assert (row["goal"][:9], len(row["goal"])) == ("Ship [2Jx", 2000)
    agent.standup("claim", "issue 7")
    agent.standup("done", "--step", "Merged")
    user.expect("a", state="done", claims=[], current_step="Merged")


def test_with_no_id_in_the_environment_the_ancestor_session_speaks(desk, user):
    event = json.dumps(
        {"session_id": "a", "cwd": str(desk.home), "hook_event_name": "SessionStart"}
    )
    desk.run(
        "sh",
        "-c",
        f"CLAUDE_PID=$$ '{STANDUP}' hook; '{STANDUP}' status --goal Found; true",
        input=event,
    )
    user.expect("a", goal="Found")
    assert "--session-id" in desk.standup("status", "--goal", "Lost", check=False).stderr


@pytest.mark.parametrize("verb", ["register", "deregister", "status", "done", "park"])
def test_a_board_that_is_away_or_unconfigured_costs_one_line_and_no_failure(machine, verb):
    unconfigured = machine.standup(verb, "--session-id", "a")
    with Loopback(BAD_BOARDS["502"]) as server:
        away = machine.log_in(server.url, "token").standup(verb, "--session-id", "a")
    assert [len(result.stderr.splitlines()) for result in (unconfigured, away)] == [1, 1]
    assert "standup login" in unconfigured.stderr
    assert server.url in away.stderr


def test_list_shows_this_repo_with_you_subagents_and_orphans(desk, user):
    me, here = "3f9a1c52-0000-4000-8000-000000000001", {"repo_id": "github.com/acme/api"}
    user.post(me, goal="Ship", current_step="Test", **here)
    user.post(f"{me}:docs", parent_session_id=me, **here)
    user.post("orphan", parent_session_id="gone")
    user.post("elsewhere", repo="web")
    agent = desk.agent(me, desk.repo())
    lines = [line.partition("  working")[0] for line in agent.standup("list").stdout.splitlines()]
    assert lines == [
        "api  (github.com/acme/api)",
        "  3f9a1c52 (you)",
        "      step: Test",
        "    ↳ 3f9a1c52:docs",
        "  orphan",
    ]
    assert len(json.loads(agent.standup("list", "--all", "--json").stdout)["sessions"]) == 4


def test_a_bad_argument_is_one_line(machine):
    for arguments in (["nonsense"], ["list", "--nonsense"], ["claim", " "]):
        result = machine.standup(*arguments, check=False)
        assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)


def test_the_status_line_counts_live_and_says_when_it_is_not(desk, user):
    user.post("a", state="needs_you")
    user.post("b")
    eventually(lambda: desk.standup("statusline").stdout == "▲ 1 needs you  ● 1 working\n")
    user.post("a", state="working")
    eventually(lambda: json.loads(desk.standup("statusline", "--json").stdout)["working"] == 2)
    desk.log_in(user.url, "revoked")
    desk.standup("relay", "stop")
    assert desk.standup("statusline").stdout == "standup: not live\n"

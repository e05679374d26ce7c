import pytest

from tests.support.stand_ins import BAD_BOARDS, Loopback
from tests.support.tools import STANDUP


def test_of_thirty_two_processes_one_wins_and_the_rest_learn_who(desk, user):
    claimants = [
        desk.start(STANDUP, "claim", "Issue 7", "--session-id", f"s{n}") for n in range(32)
    ]
    codes = [claimant.wait() for claimant in claimants]
    assert codes.count(0) == 1
    winner = f"s{codes.index(0)}"
    late = desk.standup("claim", "issue 7", "--session-id", "late", check=False)
    assert (late.returncode, f'claimed by session "{winner}"' in late.stdout) == (1, True)
    assert desk.standup("release", "--session-id", winner).stdout == 'released "Issue 7"\n'
    desk.standup("claim", "issue 7", "--session-id", "late", "--as-subagent", "docs")
    user.expect("late:docs", claims=["issue 7"], parent_session_id="late")


@pytest.mark.parametrize("board", ["hangs up", "html", "other json", "401", "half a body"])
def test_a_board_that_cannot_confirm_never_reports_a_win(machine, board):
    with Loopback(BAD_BOARDS[board]) as server:
        result = machine.log_in(server.url, "token").standup(
            "claim", "x", "--session-id", "a", check=False
        )
    assert (result.returncode, result.stdout) == (3, "")


def test_names_that_only_look_like_secrets_are_two_claims(desk, user):
    for session_id, name in (("a", "token: refresh_flow"), ("b", "token: expiry_bug")):
        desk.standup("claim", name, "--session-id", session_id)
        assert user.rows()[session_id]["claims"] == [name]


@pytest.mark.parametrize("name", ["rotate ghp_{}", "password: {}", "db://me:{}@host", "KEY={}"])
def test_a_secret_in_a_name_stays_here_and_still_tells_two_claims_apart(desk, user, name):
    first, second = (name.format(f"{n}Xq7Lm2Pz9Rt4Vb8Nc") for n in "12")
    desk.standup("claim", first, "--session-id", "a")
    desk.standup("claim", second, "--session-id", "b")
    assert desk.standup("claim", first, "--session-id", "c", check=False).returncode == 1
    assert "Xq7Lm2" not in str(user.rows())
    desk.standup("release", first, "--session-id", "a")
    desk.standup("release", user.rows()["b"]["claims"][0], "--session-id", "b")
    assert [row["claims"] for row in user.rows().values()] == [[], []]


def test_claims_by_step_are_not_masked_into_one(desk, user):
    for name in ("refresh_flow", "expiry_bug"):
        desk.standup("status", "--session-id", name, "--step", f"CLAIMED: token: {name}")
        user.expect(name, claims=[f"token: {name}"])

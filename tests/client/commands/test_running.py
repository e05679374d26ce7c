import pytest


@pytest.mark.parametrize("verb", ["status", "done", "park", "register", "deregister"])
def test_a_revoked_token_fails_the_verbs_that_forgive_an_absent_board(desk, user, verb):
    user.request("DELETE", "/auth/tokens/current").raise_for_status()
    result = desk.standup(verb, "--session-id", "a", check=False)
    assert result.returncode == 3
    [line] = result.stderr.splitlines()
    assert "standup login" in line

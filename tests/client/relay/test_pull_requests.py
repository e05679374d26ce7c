"""The relay asks `gh` for a branch's pull request, with the login that the agent's shell has."""

import json

import pytest

PULL = {"number": 7, "title": "Fix login", "state": "OPEN", "url": "https://example.com/pull/7"}


@pytest.mark.parametrize("variable", ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN"])
def test_a_row_has_its_pull_request_when_gh_is_logged_in_by_a_variable(desk, user, variable):
    script = f"""#!/bin/sh
        env > "$HOME/gh.env"
        [ "${variable}" = a-token-for-gh ] || exit 4
        echo '{json.dumps(PULL)}'
    """
    gh = desk.write("bin/gh", script)
    gh.chmod(0o755)
    env = {
        "PATH": f"{gh.parent}:{desk.env['PATH']}",
        "ANTHROPIC_API_KEY": "the-agents-key",
        variable: "a-token-for-gh",
    }
    desk.agent("a", desk.worktree(desk.repo(), "fix-login"), **env).prompt()

    row = user.expect("a", active_pr=PULL)
    assert "a-token-for-gh" not in json.dumps(row) + desk.relay_log()
    assert "the-agents-key" not in (desk.home / "gh.env").read_text()

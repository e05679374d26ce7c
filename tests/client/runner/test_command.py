"""`standup runner`, and its settings."""

import json
import re
from pathlib import Path

import pytest

from standup_client.base.errors import Unconfigured
from standup_client.runner import agent, settings
from standup_client.runner.home import Home


def test_init_makes_a_private_file_outside_git_and_keeps_edits(shop):
    shop.standup("init")
    assert shop.home.settings.stat().st_mode & 0o777 == 0o600
    assert shop.git("status", "--porcelain") == ""
    shop.home.settings.write_text("RUNNER_PUSH=1\n")
    shop.standup("init")
    assert shop.home.settings.read_text() == "RUNNER_PUSH=1\n"


def test_a_detached_runner_is_started_seen_and_stopped(shop, user):
    shop.configure()
    shop.cast("worker", "hold")
    assert "with your Claude login, merging into main" in shop.standup("start", "--detach").stdout
    assert "has a runner already" in shop.standup("start", "--detach", check=False).stderr
    id = shop.ready("Fix \x1b[2Jlogin")
    shop.held()
    user.expect(shop.home.runner_id, type="runner", current_step="1 of 4 agents busy")
    assert [job["item"] for job in json.loads(shop.standup("status", "--json").stdout)["jobs"]] == [
        id
    ]
    assert f"#{id} work: Fix" in shop.standup("logs").stdout
    assert "has stopped" in shop.standup("stop").stdout
    assert shop.standup("status").stdout.startswith("not running")


def test_start_names_what_is_in_its_way(shop, shops, desk):
    def refusal(shop, **options):
        result = shop.standup("start", "--detach", check=False, **options)
        assert result.returncode
        return result.stderr

    shop.configure(RUNNER_BASE_BRANCH="trunk")
    assert "there is no branch trunk" in refusal(shop)
    shop.configure()
    assert "refused this token" in refusal(shop, env={"STANDUP_TOKEN": "wrong"})
    shop.git("add", "--force", shop.home.settings)
    assert "runner.env is in git" in refusal(shop)
    desk.git(desk.home, "init", "-q", "empty")
    empty = shops(desk.home / "empty")
    empty.configure()
    assert "no commit" in refusal(empty)
    assert "no git repo" in desk.standup("runner", "start", check=False).stderr


def load(folder, text):
    home = Home(str(folder))
    home.create()
    with home.settings.open("a") as file:
        file.write(f"RUNNER_AGENT=sh\n{text}")
    return settings.load(home, agent.VENDOR)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("RUNNER_CONCURRENCY=0", "RUNNER_CONCURRENCY must be a whole number from 1 to 64"),
        ("RUNNER_CONCURRENCY=65", "RUNNER_CONCURRENCY must be"),
        ("RUNNER_TIMEOUT=1h", "RUNNER_TIMEOUT must be"),
        ("RUNNER_PUSH=maybe", "RUNNER_PUSH must be 0 or 1"),
        ("RUNNER_VERFY=make test", "no setting RUNNER_VERFY"),
        ("RUNNER_AGENT=claude 'x", "paired quotes"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, line, cause):
    with pytest.raises(Unconfigured, match=cause):
        load(tmp_path, line)


def test_a_worker_may_commit_and_run_the_check_and_a_reviewer_may_not_edit(tmp_path):
    loaded = load(tmp_path, "RUNNER_VERIFY=(npm ci 2>&1) && pytest -k 'a|b'")
    tests = ["../../verify", "npm ci 2>&1", "pytest -k 'a|b'"]
    commands = ["git add", "git commit", "git mv", "git rm", *tests]
    assert agent.permissions("work", loaded)["allow"] == [f"Bash({each}:*)" for each in commands]
    assert agent.permissions("review", loaded) == {
        "allow": [f"Bash({each}:*)" for each in tests],
        "deny": ["Bash(git push:*)", "Edit", "Write", "NotebookEdit"],
    }


def test_only_the_driver_names_the_vendor_or_reads_json_loosely():
    modules = Path(agent.__file__).parent.glob("*.py")
    pattern = re.compile("(?i:claude|anthropic)|Fields")
    assert [path.name for path in modules if pattern.search(path.read_text())] == ["agent.py"]

"""Two people, two machines and two real agents on one board."""

import json
import shlex

import httpx

from tests.support.claude import ClaudeCode
from tests.support.codex import CodexCli
from tests.support.dialects import ResponsesModel
from tests.support.github import FakeGitHub
from tests.support.model import Gate, use
from tests.support.server import Server
from tests.support.tools import STANDUP

PATCH = "*** Begin Patch\n*** Update File: src/a.py\n@@\n-a = 1\n+a = 3\n*** End Patch\n"


def revoke_on_the_page(server, github, machine):
    with httpx.Client(base_url=server.url, trust_env=False, verify=False) as browser:
        browser.get(github.consent(browser.get("/auth/login").headers["Location"]))
        [token] = browser.get("/auth/tokens").json()["tokens"]
        assert token["label"] == machine
        path = f"/auth/tokens/{token['id']}"
        browser.delete(path, headers={"Origin": server.url}).raise_for_status()


def test_teammates_see_and_warn_each_other_until_a_token_is_revoked(machines, model):
    host, desk, laptop = map(machines, ["host", "desk", "laptop"])
    with FakeGitHub() as github, ResponsesModel() as other_model:
        server = Server(host, **github.env, STANDUP_TEAM="1", GITHUB_ALLOWED_USERS="grace")
        invite = json.loads(host.standup("invite", "ada", "--json", env=server.env).stdout)
        desk.run(*shlex.split(invite["command"]))
        github.visitor = "grace"
        laptop.standup("login", "--url", server.url)

        adas, graces = desk.repo(), laptop.repo(remote="https://github.com/acme/api")
        codex = CodexCli(laptop, other_model, graces)
        desk.standup("init", cwd=adas)
        laptop.standup("init", "--agent", "codex", cwd=graces)
        first_run = codex.interactive(graces)
        adas_watch = desk.terminal(STANDUP, "watch", cwd=adas, size=(160, 40))
        script = f'{shlex.quote(str(STANDUP))} watch; echo "exit $?"; sleep 60'
        graces_watch = laptop.terminal("sh", "-c", script, cwd=graces, size=(160, 40))

        file = adas / "src/a.py"
        ada_rests, ada_ends, grace_rests = Gate(use("Read", file_path=file)), Gate(), Gate()
        model.scripts["ada"] = [
            use("Bash", command="standup status --goal 'Fix login'"),
            use("Read", file_path=file),
            use("Edit", file_path=file, old_string="1", new_string="2"),
            ada_rests,
            ada_ends,
        ]
        other_model.scripts["grace"] = [
            use("exec_command", cmd="cat src/a.py"),
            use("apply_patch", patch=PATCH),
            grace_rests,
        ]
        claude = ClaudeCode(desk, model).headless(adas, "[[ada]] in private words")
        ada_rests.wait()
        server.user("ada").expect(claude.session_id, files=["src/a.py"])
        assert "private words" not in graces_watch.expect("Fix login")
        assert "private words" in desk.standup("list", "--json", cwd=adas).stdout
        assert "private words" not in laptop.standup("list", "--json", cwd=graces).stdout

        first_run.expect("Trust all and continue", 45)
        first_run.press("Down")
        first_run.expect("› 2.")
        first_run.press("Enter")
        first_run.expect("Ask Codex")
        codex.headless(graces, "[[grace]]")
        grace_rests.wait()
        warning = other_model.heard("grace", 1).partition("unmerged changes")[2]
        assert all(fact in warning for fact in ("src/a.py", "ada", "desk", "Fix login"))
        adas_watch.expect("grace")
        adas_watch.expect("overlap")
        ada_rests.open()
        ada_ends.wait()
        warning = model.heard("ada", 4).partition("unmerged changes")[2]
        assert all(fact in warning for fact in ("src/a.py", "grace@example.com", "laptop"))

        revoke_on_the_page(server, github, "laptop")
        assert '(this token was revoked); run "standup login"' in graces_watch.expect("exit 3")
        assert "● live" in adas_watch.screen()
        ada_ends.open(), grace_rests.open()
        assert claude.wait(60) == 0

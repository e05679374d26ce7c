import json

import pytest

from tests.support.items import Person

AWKWARD = '-rf $(touch pwned) "it\'s" <b>*x*</b>'


@pytest.fixture
def agent(desk):
    return desk.agent("author", desk.repo())


def test_an_agent_takes_an_item_to_merged_from_its_shell(agent, desk, user):
    def item(*arguments, **options):
        return agent.standup("item", *arguments, **options)

    body = desk.home / "body.md"
    body.write_bytes("\ufeffOne\r\n```\r\nTwo\r\n".encode())
    made = json.loads(item("add", "--json", "--body-file", body, "--", AWKWARD).stdout)
    id, person = made["id"], Person(user)
    assert (made["title"], made["body"]) == (AWKWARD, "One\n```\nTwo")
    assert "executing" in item("claim", f"#{id}").stdout
    user.expect("author", claims=[f"item #{id}"], machine="desk")
    assert f"{AWKWARD}  (held by author)" in item("list").stdout
    item("record", id, "commit")
    item("record", id, "diff", "--body-file", "-", input="+a\n" * 500)
    sha = desk.git(agent.cwd, "rev-parse", "HEAD")

    refused = item("move", id, "merged", check=False)
    assert refused.returncode == 1
    assert "review_requested: Its holder must call request_review" in refused.stderr
    item("request-review", id)
    review = ("record", id, "code-review", "--sha", sha, "--verdict", "approve")
    assert item(*review, check=False).returncode == 1
    assert item(*review, "--as-subagent", "helper", check=False).returncode == 1
    item(*review, "--session-id", "another")
    assert "A person must approve" in item("move", id, "merging", "--dry-run", check=False).stderr
    item("ask", id, "May I?")
    person.do("answer", id, text="Yes")
    person.do("record_artifact", id, kind="code_review", sha=sha, verdict="approve")
    item("note", id, "Merging")
    item("record", id, "merge", "--sha", sha)
    assert "merged" in item("move", id, "merged").stdout

    shown, exported = item("show", id).stdout, item("export").stdout
    assert "> Yes" in shown
    assert item("show", id, "--entry", shown.split("--entry ")[1].split()[0]).stdout == "+a\n" * 500
    assert f'## #{id} -rf $(touch pwned) "it\'s" \\<b\\>\\*x\\*\\</b\\>' in exported
    assert "````text\nOne\n```\nTwo\n````" in exported
    assert "+a\n" * 500 in exported
    assert not (agent.cwd / "pwned").exists()


def test_another_repos_item_is_listed_and_claimed_as_such(agent, user):
    ours, theirs = Person(user).add(), Person(user).add(repo="github.com/acme/web")
    assert f"github.com/acme/web\n  #{theirs}" in agent.standup("item", "list", "--all").stdout
    assert agent.standup("item", "claim", ours).stderr == ""
    assert "is in github.com/acme/web" in agent.standup("item", "claim", theirs).stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((), "ACTION"),
        (("show", "seven"), "not a number"),
        (("show", "99999999"), "no item"),
        (("list", "--state", "nope"), "'closed' or 'all'"),
        (("add", " "), "title"),
        (("add", "x", "--priority", "soon"), "urgent"),
        (("add", "x", "--body-file", "absent"), "absent"),
        (("add", "x", "--body-file", ".git/index"), "UTF-8"),
        (("record", "1", "code_review"), "sha"),
    ],
)
def test_a_mistake_is_one_line_that_names_it(agent, arguments, cause):
    result = agent.standup("item", *arguments, check=False)
    assert result.returncode
    [line] = result.stderr.splitlines()
    assert cause in line

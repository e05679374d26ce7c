"""Items in Chromium, with the real Claude Code at work on one."""

import re
from functools import partial

import pytest
from playwright.sync_api import expect

from tests.support.browser import serious_violations
from tests.support.claude import ClaudeCode
from tests.support.items import REPO, A, B, Person
from tests.support.model import Gate, use

DIFF = "diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-a = 1\n+a = '<img src=x>'"


@pytest.fixture
def kanban(page, user):
    page.goto(user.sign_in_link())
    page.get_by_role("link", name="Items").click()
    return page


def lane(page, name):
    return page.locator(".lane").filter(has=page.get_by_role("heading", name=name))


def as_author(user, id, name, **fields):
    body = {"id": id, "session_id": "author", **fields}
    user.request("POST", f"/ops/{name}", body).raise_for_status()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_claude_code_takes_an_item_to_merged_by_mcp_and_cannot_skip_the_review(
    desk, user, model, kanban
):
    repo, person = desk.repo(), Person(user)
    desk.standup("init", cwd=repo)

    def tool(name, **arguments):
        def step(request):
            id = person.do("list_items")["items"][0]["id"]
            return use(f"mcp__standup__{name}", id=id, **arguments)

        return step

    planned, submitted = (
        Gate(use("mcp__standup__list_items")),
        Gate(use("mcp__standup__list_sessions")),
    )
    model.scripts["item"] = [
        use("ToolSearch", query="+standup", max_results=20),
        use("mcp__standup__create_item", title="Fix login", needs_plan=True),
        tool("claim_item"),
        tool("record_artifact", kind="plan", body="Change a.py"),
        planned,
        tool("record_artifact", kind="commit", sha=A),
        tool("record_artifact", kind="diff", body=DIFF),
        tool("transition", to="merged"),
        tool("request_review"),
        submitted,
        tool("record_artifact", kind="merge", sha=A),
        tool("transition", to="merged"),
    ]
    claude = ClaudeCode(desk, model).headless(repo, "[[item]]", "mcp__standup")

    planned.wait()
    expect(lane(kanban, "In progress")).to_contain_text("Working · desk")
    kanban.get_by_role("link", name="Board").click()
    kanban.get_by_role("button", name=re.compile(r"#\d+ Fix login")).first.click()
    expect(kanban.locator(".item")).to_contain_text("Change a.py")
    press(kanban, "Approve")
    expect(kanban.get_by_label("State")).to_have_value("executing")
    planned.open()

    submitted.wait()
    assert "must call request_review for commit aaaaaaaaaa" in model.heard("item", 8)
    expect(kanban.locator('.patch [data-mark="+"]')).to_have_text("+a = '<img src=x>'")
    assert not serious_violations(kanban)
    press(kanban, "Approve")
    expect(kanban.locator(".item")).to_contain_text("is approved")
    submitted.open()
    assert claude.wait(60) == 0
    expect(lane(kanban, "Done")).to_contain_text("Fix login")

    [item] = person.do("list_items", state="merged")["items"]
    moves = person.history(item["id"], "moved")
    assert [move["state"] for move in moves] == ["plan_review", "executing", "in_review", "merged"]
    assert moves[-1]["by"]["session_id"] == claude.session_id


def test_a_person_makes_moves_reviews_and_answers_items(user, kanban):
    person = Person(user)
    expect(kanban.get_by_text("No items yet")).to_be_visible()
    kanban.keyboard.press("n")
    kanban.get_by_label("Title").fill("<b>Fix</b> login")
    kanban.get_by_role("dialog").get_by_label("Repo").fill(REPO)
    assert not serious_violations(kanban)
    press(kanban, "Save")
    ticket = kanban.locator(".ticket", has_text="<b>Fix</b> login")
    ticket.drag_to(lane(kanban, "Ready"))
    expect(lane(kanban, "Ready")).to_contain_text("<b>Fix</b> login")
    expect(lane(kanban, "Ready").get_by_text("No runner is alive")).to_be_visible()
    id = int(ticket.get_attribute("data-id"))

    agent = partial(as_author, user, id)
    agent("claim_item")
    expect(lane(kanban, "In progress")).to_contain_text("login")
    ticket.press("Shift+ArrowRight")
    expect(kanban.get_by_role("dialog")).to_contain_text("review_requested Its holder must record")
    press(kanban, "OK")

    agent("ask", text="Which way?")
    ticket.press("Enter")
    kanban.get_by_label("Your words").fill("Left")
    press(kanban, "Answer")
    person.expect(id, state="executing")
    agent("record_artifact", kind="commit", sha=B)
    agent("request_review")
    kanban.get_by_label("Your words").fill("Add a test")
    press(kanban, "Request changes")
    expect(kanban.locator(".history")).to_contain_text("Add a test")
    person.expect(id, state="executing")

    press(kanban, "Edit")
    kanban.get_by_label("Priority").select_option("urgent")
    press(kanban, "Save")
    expect(ticket).to_contain_text("Urgent")
    kanban.get_by_label("Enforce hook rules").click()
    kanban.get_by_label("State").select_option("closed")
    kanban.get_by_role("textbox", name="Why is it closed?").fill("Not needed")
    press(kanban, "OK")
    expect(lane(kanban, "Done")).to_contain_text("Closed")
    assert person.do("overview")["repos"][REPO]["enforce"]
    kanban.set_viewport_size({"width": 390, "height": 800})
    assert kanban.evaluate("document.documentElement.scrollWidth") == 390


def test_the_panel_draws_an_agents_words_as_text_and_warns_of_a_diff_that_is_cut(kanban, user):
    person, plain = Person(user), "<img src=x> [a](b) f(**a, **b) 2**3**4"
    id = person.add(body=f"**Bold** `<i>` {plain}")
    user.post("author")
    agent = partial(as_author, user, id)
    agent("claim_item")
    agent("record_artifact", kind="commit", sha=A, body="Mended it")
    agent("record_artifact", kind="diff", body=f"{DIFF}\n[The rest is cut.]")
    agent("request_review")

    kanban.locator(f'[data-id="{id}"]').click()
    words = kanban.locator(".item [data-body]")
    expect(words).to_have_text(f"Bold <i> {plain}")
    expect(words.locator("*")).to_have_text(["Bold", "<i>"])
    expect(kanban.locator("[data-texts] h3")).to_have_text(["Summary", "Diff"])
    expect(kanban.locator('.patch [data-mark="+"]')).to_have_attribute("data-line", "1")
    expect(kanban.get_by_text("only the start of the diff").last).to_be_visible()
    press(kanban, "Request changes")
    expect(kanban.get_by_text("Write your words first.")).to_be_visible()
    person.expect(id, state="in_review")


def test_a_person_corrects_an_items_repo_and_the_view_follows_a_new_origin(kanban, user, desk):
    person, repo = Person(user), desk.repo(remote=None)
    desk.standup("item", "add", "Already here", cwd=repo)
    id = person.add("Mistyped", repo="aip")
    kanban.locator(f'[data-id="{id}"]').click()
    press(kanban, "Edit")
    field = kanban.get_by_role("dialog").get_by_label("Repo")
    expect(field).to_have_value("aip")
    field.fill("api")
    press(kanban, "Save")
    picker = kanban.locator("select[data-repo]")
    expect(picker.locator("option")).to_have_text(["All repos", re.compile("/api/.git$")])

    picker.select_option(index=1)
    desk.git(repo, "remote", "add", "origin", "git@github.com:acme/api.git")
    desk.standup("item", "list", cwd=repo)
    expect(picker).to_have_value(REPO)
    expect(lane(kanban, "Backlog").locator(".ticket b")).to_have_text(["Already here", "Mistyped"])


@pytest.mark.parametrize("how", ["a quick double click", "a slow one", "Enter twice"])
def test_a_button_that_is_pressed_twice_acts_once(user, kanban, how):
    def press_twice(name):
        button = kanban.get_by_role("button", name=name, exact=True)
        if how == "a quick double click":
            button.dblclick()
        elif how == "Enter twice":
            button.evaluate("button => { button.click(); button.click(); }")
        else:
            # The board has answered by the second click, and another button may be there now.
            with kanban.expect_response("**/ops/get_item"):
                button.click(position={"x": 8, "y": 8})
            kanban.evaluate("new Promise(requestAnimationFrame)")
            kanban.mouse.down(click_count=2)
            kanban.mouse.up(click_count=2)

    person = Person(user)
    id = person.add()
    as_author(user, id, "claim_item")
    as_author(user, id, "record_artifact", kind="commit", sha=A)
    as_author(user, id, "request_review")
    sent = []
    kanban.on("request", lambda request: sent.append(request.url.rpartition("/")[2]))
    kanban.locator(".ticket").click()

    kanban.get_by_label("Your words").fill("Looks fine")
    press_twice("Add note")
    expect(kanban.get_by_label("Your words")).to_have_value("")
    press_twice("Approve")
    expect(kanban.locator(".item")).to_contain_text("is approved")
    press_twice("Mark merged")
    expect(lane(kanban, "Done")).to_contain_text("Fix login")
    writes = [name for name in sent if name in ("note", "record_artifact", "transition")]
    assert writes == ["note", "record_artifact", "record_artifact", "transition"]
    assert len(person.history(id, "code_review")) == 1


def test_a_double_click_on_resume_does_not_pause_again(user, kanban):
    person = Person(user)
    person.add()
    person.do("configure_repo", repo=REPO, paused=True)
    user.post("runner:desk", type="runner", repo_id=REPO)
    sent = []
    kanban.on("request", lambda request: sent.append(request.url.rpartition("/")[2]))
    kanban.get_by_role("button", name="Resume").click(position={"x": 20, "y": 8})
    expect(kanban.get_by_role("button", name="Pause")).to_be_visible()
    kanban.mouse.down(click_count=2)
    kanban.mouse.up(click_count=2)
    press(kanban, "New item")
    expect(kanban.get_by_role("dialog")).to_be_visible()
    assert sent.count("configure_repo") == 1

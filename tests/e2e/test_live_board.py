from playwright.sync_api import expect

from tests.support.claude import ClaudeCode
from tests.support.model import Gate, use
from tests.support.tools import STANDUP


def test_a_real_session_comes_works_and_goes_on_the_page_and_in_watch(desk, user, model, page):
    repo = desk.repo()
    desk.standup("init", cwd=repo)
    page.goto(user.sign_in_link())
    expect(page.get_by_text("No sessions yet")).to_be_visible()
    page.evaluate("window.neverReloaded = true")
    watch = desk.terminal(STANDUP, "watch", cwd=repo)
    watch.expect("No sessions")

    thinking = Gate(use("Bash", command="standup status --goal 'Fix the login page'"))
    finishing = Gate()
    model.scripts["main"] = [thinking, finishing]
    claude = ClaudeCode(desk, model).headless(repo, "[[main]] please")
    thinking.wait()
    expect(page.locator(".row .state")).to_have_text("Working")
    expect(page.locator(".row .open")).to_contain_text("please")
    watch.expect("● working")

    thinking.open()
    expect(page.locator(".row .open")).to_have_text("Fix the login page")
    watch.expect("Fix the login page")

    finishing.open()
    assert claude.wait(60) == 0
    expect(page.get_by_text("No sessions yet")).to_be_visible()
    watch.expect("No sessions")
    assert page.evaluate("window.neverReloaded")

"""Who gets in, in Chromium."""

import json
import shlex
import time

import pytest
from playwright.sync_api import expect

from tests.support.browser import serious_violations
from tests.support.github import FakeGitHub
from tests.support.server import Server
from tests.support.tools import STANDUP
from tests.support.waiting import eventually


@pytest.fixture
def other_page(browser):
    with browser.new_context() as context:
        context.set_default_timeout(15_000)
        yield context.new_page()


def expect_owner(page, owner):
    expect(page.locator("#owner")).to_have_text(f"Signed in as {owner}")
    expect(page.locator("#liveness")).to_have_text("Live")


def test_a_teammate_is_invited_by_name_sees_no_prompts_and_is_removed(machines, page, other_page):
    host, laptop = machines("host"), machines("laptop")
    server = Server(host, SECRET_KEY="", STANDUP_TEAM="1")
    host.run("sh", "-c", server.notes[0].partition("run: ")[2])
    hosts_agent = host.agent("hosts", host.repo())
    hosts_agent.prompt("The host's private words")
    page.goto(server.link)
    expect(page.get_by_text("private words")).to_be_visible()

    page.get_by_role("button", name="Settings").click()
    page.get_by_role("button", name="Add a machine").click()
    expect(page.locator("#invitation")).to_contain_text("For you alone")
    page.get_by_label("Name of the person to invite").fill("Ada")
    page.get_by_role("button", name="Invite", exact=True).dblclick()
    expect(page.locator("#invitation")).to_contain_text("For ada.")
    assert page.get_by_alt_text("QR code").evaluate("image => image.decode().then(() => true)")
    assert serious_violations(page) == []
    other_page.goto(page.locator("#browser-invite code").inner_text())
    laptop.run("sh", "-c", page.locator("#machine-invite code").inner_text())
    page.get_by_role("button", name="Close").click()

    adas_agent = laptop.agent("adas", laptop.repo())
    adas_agent.prompt("Ada's own words")
    hosts_agent.standup("status", "--goal", "Fix login")
    script = f'{shlex.quote(str(STANDUP))} watch --all; echo "exit $?"; sleep 60'
    adas_watch = laptop.terminal("sh", "-c", script, size=(160, 40))
    hosts_watch = host.terminal(STANDUP, "watch", "--all", size=(160, 40))
    expect_owner(other_page, "ada")
    expect(other_page.get_by_text("Ada's own words")).to_be_visible()
    other_page.get_by_role("button", name="Fix login").click()
    expect(other_page.locator(".panel")).to_contain_text("Fix login")
    listing = laptop.standup("list", "--all", "--json").stdout
    for seen in (other_page.content(), adas_watch.expect("Fix login"), listing):
        assert "private words" not in seen
    hosts_watch.expect("Fix login")

    page.get_by_role("button", name="Settings").click()
    ada = page.locator("#people li", has_text="ada")
    expect(ada).to_contain_text("laptop")
    expect(ada).to_contain_text("Chrome on")
    page.on("dialog", lambda dialog: dialog.accept())
    removed_at = time.monotonic()
    page.get_by_role("button", name="Remove ada").click()
    expect(other_page.get_by_text("You were removed from this board.")).to_be_visible()
    assert "ada was removed" in adas_watch.expect("exit 3")
    # A relay holds no stream, so it learns with its next report.
    adas_agent.prompt("After the removal")
    eventually(lambda: "ada was removed" in laptop.relay_log(), explain=laptop.relay_log)
    assert time.monotonic() - removed_at < 5
    expect(other_page.get_by_text("Fix login")).to_have_count(0)
    expect(ada).to_contain_text("removed")

    hosts_agent.hook("Stop")
    hosts_watch.expect("your turn")
    expect(page.locator(".row [data-tone=your_turn]")).to_have_count(1)
    assert json.loads(host.standup("relay", "--json").stdout)["problem"] is None


def test_a_link_for_someone_else_asks_first_and_every_tab_follows(page, user):
    other = user.server.user(f"other-{user.owner}")
    other.post("a", goal="The other's work")
    page.goto(user.sign_in_link())
    expect_owner(page, user.owner)
    tab, link = page.context.new_page(), other.sign_in_link()
    tab.goto(link)
    expect(tab.get_by_role("button", name=f"Stay as {user.owner}")).to_be_focused()
    assert serious_violations(tab) == []
    tab.keyboard.press("Enter")
    expect_owner(tab, user.owner)

    tab.goto(link)
    tab.get_by_role("button", name=f"Switch to {other.owner}").click()
    for each in (tab, page):
        expect_owner(each, other.owner)
        expect(each.get_by_text("The other's work")).to_be_visible()


def test_a_link_that_fails_says_so_in_a_signed_in_browser_and_names_whom_to_invite(
    page, other_page, user
):
    link = user.sign_in_link()
    page.goto(link)
    expect_owner(page, user.owner)
    page.goto(link)
    expect(page.locator("#toast")).to_contain_text("already used")
    other_page.goto(link)
    expect(other_page.locator(".command code")).to_have_text(f"standup invite {user.owner}")


def test_a_signed_out_tab_follows_when_another_signs_in(page, user):
    page.goto(user.url)
    expect(page.get_by_text("an invite in your name")).to_be_visible()
    page.context.new_page().goto(user.sign_in_link())
    expect_owner(page, user.owner)


def test_github_sign_in_from_another_address_ends_on_the_view_that_was_asked_for(machine, page):
    with FakeGitHub() as github:
        server = Server(machine, **github.env)
        server.stop()
        public = server.url.replace("127.0.0.1", "board.test")
        server.env["STANDUP_PUBLIC_URL"] = public
        server.start()
        page.goto(f"{server.url}/?view=items")
        page.get_by_role("link", name="Sign in with GitHub").click()
        page.get_by_role("link", name="Authorize").click()
        expect_owner(page, "ada@example.com")
        assert page.url == f"{public}/?view=items"


def test_with_standup_off_the_path_the_first_commands_work_as_printed(machine, page):
    machine.env["PATH"] = "/usr/bin:/bin"
    server = Server(machine, SECRET_KEY="")
    page.goto(server.link)
    command = page.locator("[data-empty] code").inner_text()
    assert server.notes[0].endswith(f"run: {command}")
    machine.run("sh", "-c", command)
    assert (machine.home / ".claude/skills/standup/SKILL.md").exists()

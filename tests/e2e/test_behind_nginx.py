"""Signing in with Chromium, through a proxy that tells the board nothing of itself."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.github import board_with_github
from tests.support.nginx import proxy


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with board_with_github(tmp_path_factory.mktemp("host")) as server:
        yield server


@pytest.fixture
def page(browser):
    with browser.new_context(ignore_https_errors=True) as context:
        context.set_default_timeout(15_000)
        yield context.new_page()


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_github_the_cookie_writes_and_the_stream_all_work(page, machine, server, scheme):
    url, github = proxy(machine, server.url, scheme), server.github
    github.visitor, github.callback = scheme, f"{url}/auth/callback"
    page.goto(url)
    page.get_by_role("link", name="Sign in with GitHub").click()
    page.get_by_role("link", name="Cancel").click()
    expect(page.get_by_text("You did not allow the sign-in")).to_be_visible()
    page.get_by_role("link", name="Sign in with GitHub").click()
    page.get_by_role("link", name="Authorize").click()
    expect(page.locator("#liveness")).to_have_text("Live")
    [cookie] = page.context.cookies()
    assert (cookie["httpOnly"], cookie["secure"]) == (True, scheme == "https")

    user = server.user(f"{scheme}@example.com")
    user.post("a", goal="Pushed through the proxy")
    expect(page.get_by_text("Pushed through the proxy")).to_be_visible()

    page.get_by_role("button", name="Settings").click()
    page.get_by_role("button", name="Add a machine").click()
    expect(page.locator("#machine-invite")).to_contain_text(f"standup login --url {url} --code ")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("button", name="Revoke")).to_have_count(0)
    assert user.request("GET", "/sessions").status_code == 401

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name="Sign in with GitHub")).to_be_visible()
    assert not page.context.cookies()


def test_a_page_on_another_port_of_the_host_cannot_use_the_cookie(page, machine, server):
    """The browser counts it as the same site, and sends the cookie along."""
    url, user = proxy(machine, server.url), server.user("ada")
    page.goto(user.sign_in_link().replace(server.url, url))
    expect(page.locator("#liveness")).to_have_text("Live")
    neighbour = page.context.new_page()
    neighbour.goto(f"http://board.test:{server.port}/healthz")
    row = json.dumps({"session_id": "forged", "machine": "desk", "repo": "api"})
    how = {"method": "POST", "mode": "no-cors", "credentials": "include", "body": row}
    for path in ("/sessions", "/auth/logout"):
        with neighbour.expect_response(url + path) as answer:
            neighbour.evaluate("([url, how]) => fetch(url, how).catch(String)", [url + path, how])
        assert answer.value.status == 403
    assert not user.rows()


def test_under_a_proxy_that_buffers_the_page_says_so_and_polls(page, machine, server):
    url = proxy(machine, server.url, directives="proxy_ignore_headers X-Accel-Buffering;")
    user = server.user("grace")
    page.goto(user.sign_in_link().replace(server.url, url))
    expect(page.locator("#liveness")).to_have_text("Polling")
    user.post("a", goal="Polled through the proxy")
    expect(page.get_by_text("Polled through the proxy")).to_be_visible()

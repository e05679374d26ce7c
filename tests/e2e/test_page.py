"""The board view, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from board import __version__
from tests.support.browser import serious_violations
from tests.support.server import Server
from tests.support.stand_ins import Proxy
from tests.support.tools import ROOT, STANDUP

ASKING = {"state": "needs_you", "waiting_for": "a question"}


def open_board(page, user, url=None):
    page.goto(user.sign_in_link().replace(user.url, url or user.url))
    expect(page.locator("#liveness")).to_have_text(re.compile("Live|Polling"))


def titles(page, group="repo"):
    return page.locator(f"[data-kind^={group}] .open")


def test_the_demo_shows_every_state_in_order_and_is_accessible(machine, page):
    page.goto(Server(machine, "--demo").link)
    expect(page.get_by_text("Demo: an invented team")).to_be_visible()
    expect(page.locator(".group h2")).to_have_text(
        ["Needs you", "Overlaps", "api", "infra", "web", "Parked", "Done and runners"]
    )
    states = {
        "Needs you",
        "Overlap",
        "Your turn",
        "Their turn",
        "Working",
        "Waiting",
        "Idle",
        "Offline",
        "Parked",
        "Done",
    }
    expect(page.locator(".row [data-tone=offline]")).to_be_visible()
    assert set(page.locator(".row .state").all_text_contents()) == states
    expect(page.get_by_role("button", name="1 your turn")).to_be_visible()
    expect(page.locator(".upgrade")).to_have_count(0)
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.locator(".pair").get_by_text("api/middleware.py")).to_be_visible()
    page.set_viewport_size({"width": 1280, "height": 800})
    titles(page, "urgent").first.click()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert serious_violations(page) == []
        page.get_by_role("button", name="Settings").click()
        assert serious_violations(page) == []
        page.locator("dialog").press("Escape")
    assert not (machine.home / ".local/share").exists()

    page.get_by_role("link", name="Timeline", exact=True).click()
    expect(page.locator(".tile")).to_contain_text("Needs you")
    page.get_by_role("link", name="Items").click()
    expect(page.get_by_text("Page the audit log by cursor")).to_be_visible()


def test_no_two_views_give_one_id_to_their_templates():
    markup = "".join(path.read_text() for path in (ROOT / "board/templates").iterdir())
    ids = re.findall(r' id="([^"]+)"', markup)
    assert [name for name in ids if ids.count(name) > 1] == []


def test_who_needs_you_is_on_top_longest_first_and_counted_in_the_tab(page, user):
    open_board(page, user)
    for name in ("first", "second"):
        user.post(name, goal=name, **ASKING)
    expect(titles(page, "urgent")).to_have_text(["first", "second"])
    expect(page.locator("[data-kind=urgent] [data-reason]").first).to_have_text("A question")
    assert "%3E2%3C" in page.locator("link[rel=icon]").get_attribute("href")
    # A background tab gets no frames.
    page.evaluate("requestAnimationFrame = () => {}")
    user.post("first", state="working")
    expect(page).to_have_title("(1) standup")


def test_a_notification_and_a_sound_come_only_after_opting_in(page, user):
    page.add_init_script(
        """window.told = [];
        window.Notification = class { static permission = "granted"; static requestPermission = async () => "granted";
            constructor(title, { body }) { told.push(`${title}: ${body}`) } };
        OscillatorNode.prototype.start = () => told.push("sound"); OscillatorNode.prototype.stop = () => {};"""
    )
    open_board(page, user)
    user.post("before", **ASKING)
    expect(page).to_have_title("(1) standup")
    page.get_by_role("button", name="Settings").click()
    page.get_by_label("Desktop notification").check()
    page.get_by_label("Sound").check()
    for _ in range(2):
        user.post("after", last_prompt="Private", **ASKING)
    expect(page).to_have_title("(2) standup")
    assert page.evaluate("told") == ["sound", "sound", "api needs you: a question"]


def test_users_text_stays_text_and_never_widens_a_phone(page, user):
    goal = "<img src=x onerror=alert(1)>" + "W" * 1900
    user.post(
        "a",
        goal=goal,
        repo="r" * 300,
        active_branch="b" * 300,
        machine="m" * 300,
        current_step=f"CLAIMED: {'c' * 300}",
    )
    page.set_viewport_size({"width": 390, "height": 800})
    open_board(page, user)
    expect(titles(page)).to_have_text(goal)
    titles(page).click()
    expect(page.locator(".panel h2")).to_have_text(goal)
    assert page.locator("main img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_updates_keep_order_focus_selection_scroll_and_the_panel(page, user):
    for number in range(30):
        user.post(
            f"s{number}", goal=f"Goal {number}", files=[f"{number}.py"], worktrees=[{"path": "/w"}]
        )
    open_board(page, user)
    titles(page).nth(25).click()
    expect(page.locator(".panel code")).to_have_text(["25.py", "/w"])
    titles(page).nth(25).focus()
    page.evaluate("getSelection().selectAllChildren(document.querySelector('.panel h2'))")
    look = "[document.activeElement.textContent, String(getSelection()), Math.round(document.activeElement.getBoundingClientRect().top / 4)]"
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    before = page.evaluate(look)

    user.post("s3", **ASKING)
    user.post("s25", current_step="Next", state="your_turn")
    expect(page.locator(".panel")).to_contain_text("Next")
    expect(titles(page)).to_have_text([f"Goal {number}" for number in range(30)])
    assert page.evaluate(look) == before
    assert before[:2] == ["Goal 25", "Goal 25"]


def test_the_keyboard_filters_opens_and_dismisses_and_the_filter_survives_a_reload(page, user):
    user.post("a/b", goal="Fix login")
    user.post("c", goal="Add caching")
    open_board(page, user)
    expect(titles(page)).to_have_count(2)
    page.keyboard.type("/LOGIN")
    expect(titles(page)).to_have_text(["Fix login"])
    page.reload()
    expect(titles(page)).to_have_text(["Fix login"])
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Dismiss").press("Enter")
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.keyboard.press("Escape")
    expect(titles(page)).to_have_text(["Add caching"])
    assert list(user.rows()) == ["c"]


def test_old_work_folds_away_and_ages_are_right_on_a_wrong_clock(page, user):
    report = {
        "session_id": "old",
        "repo": "api",
        "state": "your_turn",
        "quiet_for": 20_000,
        "state_age": 20_000,
    }
    user.request(
        "POST", "/events", {"relay": "r", "seq": 1, "machine": "desk", "sessions": [report]}
    )
    user.post("new", goal="New")
    page.add_init_script("const now = Date.now; Date.now = () => now() + 600_000")
    open_board(page, user)
    expect(page.locator(".row time")).to_have_text([re.compile(r"^\d+s$")])
    page.evaluate(
        """import("/static/live.js").then(({ roster }) => {
            const now = roster.now(); roster.now = () => now + 16 * 60; })"""
    )
    page.get_by_role("button", name="Show 1 session quiet for 4 hours").click()
    expect(page.locator(".row time")).to_have_text(["5h", "16m"])
    expect(page.locator(".row.stale .open")).to_have_text("New")


def test_ten_tabs_on_a_plain_http_address_all_load_update_and_can_copy(page, user):
    url = user.url.replace("127.0.0.1", "board.test")
    open_board(page, user, url)
    tabs = [page.context.new_page() for _ in range(9)]
    for tab in tabs:
        tab.goto(url)
    user.post("parked:it's", type="parked", goal="Later")
    for tab in [page, *tabs]:
        expect(titles(tab, "parked")).to_have_text("Later")
    assert not tab.evaluate("isSecureContext")
    tab.get_by_role("button", name="Copy").first.click()
    tab.get_by_label("Filter sessions").press("ControlOrMeta+v")
    expect(tab.get_by_label("Filter sessions")).to_have_value("standup resume -- 'it'\\''s'")


def test_behind_a_proxy_that_buffers_it_says_so_and_polls(page, user):
    with Proxy(user.server.port) as proxy:
        proxy.buffers_streams = True
        open_board(page, user, proxy.url)
        expect(page.locator("#outage")).to_contain_text("buffers")
        user.post("a", goal="Polled")
        expect(titles(page)).to_have_text("Polled")


@pytest.mark.parametrize("workers", [True, False])
def test_a_restart_is_said_and_recovered_from_and_a_dead_cookie_leads_to_sign_in(
    machine, page, workers
):
    server = Server(machine)
    user = server.user()
    if not workers:
        page.add_init_script("SharedWorker = SharedWorker.bind(null, '/static/missing.js')")
    open_board(page, user)
    server.stop()
    expect(page.locator("#liveness")).to_have_text("Not live")
    server.start()
    user.post("a", goal="Back")
    expect(titles(page)).to_have_text("Back")
    expect(page.locator("#outage")).to_be_hidden()

    server.stop()
    server.env["SECRET_KEY"] = "another secret altogether"
    server.start()
    expect(page.get_by_text("Sign in to this board")).to_be_visible()
    expect(page.get_by_text("Back")).to_have_count(0)
    page.goto(user.sign_in_link())
    expect(titles(page)).to_have_text("Back")


def test_a_machine_is_added_and_revoked_from_the_page(machine, page, user):
    open_board(page, user)
    page.get_by_role("button", name="Settings").click()
    page.get_by_role("button", name="Add a machine").click()
    machine.run("sh", "-c", page.locator("#machine-invite code").inner_text())
    machine.standup("list")
    page.reload()
    page.get_by_role("button", name="Settings").click()
    expect(page.locator("#tokens")).to_contain_text(re.compile(r"desk.*used \d+s ago"))
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Revoke desk").click()
    expect(page.locator("#tokens li")).to_have_count(0)
    assert "revoked" in machine.standup("list", check=False).stderr
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_text("Sign in to this board")).to_be_visible()


def test_a_used_link_says_so(page, user):
    link = user.sign_in_link()
    user.request("POST", "/auth/link", {"code": link.partition("#")[2]})
    page.goto(link)
    expect(page.get_by_text("already used")).to_be_visible()
    assert serious_violations(page) == []


@pytest.mark.parametrize("view", ["board", "items", "timeline"])
def test_a_view_loads_under_100_kb_and_nothing_from_elsewhere(page, user, view):
    page.add_init_script("delete window.SharedWorker")
    page.goto(user.sign_in_link().replace("#", f"?view={view}#"))
    expect(page.locator("#liveness")).to_have_text("Live")
    expect(page.locator("main > *").first).to_be_visible()
    loaded = page.evaluate(
        "performance.getEntries().filter(e => e.decodedBodySize).map(e => [e.name, e.decodedBodySize])"
    )
    assert all(name.startswith(user.url) for name, _ in loaded)
    assert (
        30_000
        < sum(size for _, size in loaded) + (ROOT / "board/static/worker.js").stat().st_size
        < 100_000
    )


def test_escape_clears_the_filter_once_the_open_row_has_gone(page, user):
    user.post("a", goal="Fix login")
    user.post("c", goal="Add caching")
    open_board(page, user)
    page.get_by_label("Filter sessions").fill("login")
    expect(titles(page)).to_have_text(["Fix login"])
    titles(page).press("Enter")
    expect(page.get_by_role("button", name="Dismiss")).to_be_visible()
    user.request("DELETE", "/sessions/a").raise_for_status()
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.keyboard.press("Escape")
    expect(titles(page)).to_have_text(["Add caching"])


def test_a_row_is_renamed_on_the_page_until_that_is_undone(page, user):
    user.post("a", title="Fix login")
    open_board(page, user)
    titles(page).click()
    page.get_by_role("button", name="Rename", exact=True).click()
    page.keyboard.type("Just kidding/")
    user.post("a", goal="Ship")
    expect(titles(page)).to_have_text("Ship")
    assert serious_violations(page) == []
    page.keyboard.press("Enter")
    expect(titles(page)).to_have_text("Just kidding/")
    page.get_by_role("button", name="Undo rename").dblclick()
    expect(titles(page)).to_have_text("Ship")
    assert list(user.rows()) == ["a"]


def test_the_page_and_watch_filter_alike(desk, page, user):
    user.post("a", goal="Alpha", last_prompt="Größe", files=["src/Pay.py"])
    user.post("b", goal="Beta", files=["src/Pay.py"])
    open_board(page, user)
    watch = desk.terminal(STANDUP, "watch")
    watch.expect("Beta")
    query = "GRÖßE pay.py is:working"
    page.get_by_label("Filter sessions").fill(query)
    watch.type(f"/{query}")
    expect(titles(page)).to_have_text(["Alpha"])
    assert re.findall(r"working +\d+s +(\w+)", watch.expect(query)) == ["Alpha"]


def test_every_tab_says_which_side_to_upgrade_until_it_is_done(page, user):
    batch = {"relay": "r", "seq": 1, "machine": "laptop", "sessions": []}
    open_board(page, user)
    user.request("POST", "/events", batch).raise_for_status()
    expect(page.locator(".upgrade")).to_contain_text("Upgrade standup on laptop.")
    second = page.context.new_page()
    second.goto(user.url)
    expect(second.locator(".upgrade")).to_be_visible()
    user.request("POST", "/events", {**batch, "version": __version__}).raise_for_status()
    expect(page.locator(".upgrade")).to_have_count(0)

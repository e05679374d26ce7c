"""The timeline in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import serious_violations
from tests.support.transcripts import RECORDINGS, writer_for

HOSTILE = "<img src=x onerror=alert(1)>"


@pytest.fixture
def timelines(page, user):
    page.goto(user.sign_in_link())
    page.get_by_role("link", name="Timelines").click()
    return page


def tile(page, name):
    return page.locator(".tile").filter(has=page.locator("b", has_text=name))


def hide(page, hidden):
    page.evaluate(
        """value => {
            Object.defineProperty(document, "hidden", { value, configurable: true });
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


def prompted(user, text, path="/sessions/s/timeline", **upload):
    events = [{"id": text, "kind": "user", "at": 1, "text": text}]
    user.request("POST", path, {"events": events, **upload}).raise_for_status()


def test_a_live_session_is_followed_from_its_transcript_to_its_end(timelines, desk, user):
    page, repo = timelines, desk.repo()
    expect(page.get_by_text("No timelines yet")).to_be_visible()
    main, agent = writer_for(desk, "s", repo), desk.agent("s", repo)
    main.prompt(HOSTILE)
    agent.hook("UserPromptSubmit", prompt=HOSTILE, transcript_path=str(main.path))
    user.expect("s", tokens={"input": 0, "output": 0, "cache_read": 0, "cache_write": 0})
    page.goto(f"{user.url}/?view=timeline&session=s")
    expect(page.get_by_role("heading", name=HOSTILE)).to_be_visible()
    expect(page.get_by_text("STANDUP_SHARE=full")).to_be_visible()

    order = main.call("Agent", description="Look around")
    child = main.subagent("a", order, "Look around")
    child.tool("Read", file_path="README.md")
    child.tool("Read", file_path="src/a.py")
    expect(tile(page, "Look around")).to_contain_text(re.compile("read 2 files.*Working6.7K"))
    expect(tile(page, "Main")).to_contain_text("Waiting")
    expect(page.locator(".events li").last).to_contain_text("README.md src/a.py")
    assert not serious_violations(page)

    main.result(order)
    main.append(b"damaged\n")
    agent.hook("SessionEnd")
    expect(tile(page, "Look around")).to_contain_text("Done")
    expect(page.locator(".stage header")).to_contain_text(re.compile("Ended.*1 damaged line"))
    page.get_by_role("link", name="Timelines").click()
    expect(page.locator("section", has_text="Recently ended")).to_contain_text(HOSTILE)
    assert not serious_violations(page)


def test_an_old_session_is_scrubbed_filtered_and_replayed(timelines, desk):
    page, lines = timelines, timelines.locator(".events li")
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    page.goto(desk.standup("replay", RECORDINGS / "delegation.jsonl").stdout.strip())
    expect(lines).to_have_count(28)
    for arrows in ("order", "report"):
        assert page.locator(f"[data-{arrows}]").get_attribute("d").count("M") == 4
    assert page.evaluate("document.documentElement.scrollWidth") == 390

    page.get_by_role("slider").fill("110")
    expect(lines).to_have_count(6)
    expect(page.locator(".tile[data-tone=working] b")).to_have_text(["Nested"])
    expect(tile(page, "Main")).to_contain_text("3.3K tokens")
    expect(tile(page, "In worktree")).to_contain_text("Not started")
    assert not serious_violations(page)

    tile(page, "Nested").click()
    expect(lines).to_have_text([re.compile("→ Nested"), re.compile("ran 1 command")])
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_role("button", name="Replay")).to_be_visible()
    expect(lines.last).to_contain_text("← Nested reported")
    expect(tile(page, "Main")).to_contain_text("20K tokens")


def test_a_killed_subagent_is_done_in_the_next_turn_and_its_lines_can_be_reached(timelines, user):
    user.post("s")
    story = [
        {"kind": "order", "call": "c"},
        {"kind": "tool", "agent": "a", "call": "t", "beat": "ran 1 command", "step": 1},
        *[{"kind": "user", "text": "Go on"}] * 200,
    ]
    events = [{"id": str(at), "at": at, **event} for at, event in enumerate(story)]
    agents = [{"id": "a", "call": "c", "label": "Killed"}]
    user.request("POST", "/sessions/s/timeline", {"events": events, "agents": agents})
    timelines.goto(f"{user.url}/?view=timeline&session=s")
    expect(timelines.locator(".tile [data-state]")).to_have_text(["Working", "Done"])
    timelines.get_by_role("button", name="Show earlier").click()
    expect(timelines.locator(".events li")).to_have_count(202)


def test_a_hidden_tab_holds_no_stream_and_catches_up_with_a_replaced_timeline(timelines, user):
    page, path = timelines, "/sessions/a%2Fb%20c/timeline"
    page.goto(f"{user.url}/?view=timeline&session=a%2Fb%20c")
    expect(page.get_by_role("heading", name="No timeline")).to_be_visible()
    prompted(user, "First", path)
    expect(page.locator(".events p")).to_have_text(["First"])

    with page.expect_event("requestfailed", lambda request: "timeline/stream" in request.url):
        hide(page, True)
    prompted(user, "Second", path, reset=True)
    hide(page, False)
    expect(page.locator(".events p")).to_have_text(["Second"])


def test_behind_a_proxy_that_buffers_the_stream_it_polls(timelines, user):
    page, held = timelines, []
    page.route("**/timeline/stream", lambda route: held.append(route))
    prompted(user, "First")
    page.goto(f"{user.url}/?view=timeline&session=s")
    expect(page.locator(".events p")).to_have_text(["First"])
    prompted(user, "Second")
    expect(page.locator(".events p")).to_have_text(["First", "Second"])
    [route] = held
    route.abort()

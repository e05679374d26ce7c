"""The runner with the real Claude Code, driven from Chromium."""

import contextlib
import json
import time

import pytest
from playwright.sync_api import expect

from tests.support.claude import KEY, ClaudeCode
from tests.support.items import Person
from tests.support.model import Gate, usage_limit, use
from tests.support.runner import Shop


@pytest.fixture
def shop(desk, user):
    with contextlib.closing(Shop(desk, Person(user), desk.repo())) as shop:
        yield shop


def answer(**fields):
    return use("StructuredOutput", **fields)


def writes(name, text):
    return [
        use("Bash", command="../../verify"),
        use("Bash", command=f"echo {text} > {name}"),
        use("Bash", command=f"git add {name} && git commit -m \"$(cat <<'EOF'\nA\n\nB\nEOF\n)\""),
        answer(outcome="done", summary=f"Wrote {name}"),
    ]


def by_role(work, review):
    """A worker and its reviewer are both told the same words, and so select the same script."""

    def step(number):
        def choose(request):
            steps = review if "You are reviewing" in json.dumps(request["messages"]) else work
            chosen = steps[min(number, len(steps) - 1)]
            return chosen(request) if callable(chosen) else chosen

        return choose

    return [step(number) for number in range(10)]


def test_three_cards_are_merged_after_a_question_and_a_round_of_changes(
    shop, desk, user, model, page
):
    person, claude = shop.person, ClaudeCode(desk, model)
    approve = answer(verdict="approve", notes="Read it")
    changes = answer(verdict="changes", notes="Say it twice [[mend]]")
    working = Gate(use("Bash", command="cat left right"))
    model.scripts = {
        "asks": [answer(outcome="stuck", summary="Which word?")],
        "answered": by_role(writes("left", "port"), [approve]),
        "slips": by_role(writes("right", "once"), [changes]),
        "mend": by_role(writes("right", "twice"), [approve]),
        "joins": by_role(
            [working, use("Bash", command="git push"), *writes("both", "joined")],
            [use("Bash", command="git diff HEAD~ HEAD"), use("Bash", command="touch x"), approve],
        ),
    }
    desk.write(shop.repo / "README.md", "My own edit\n")
    left = person.add("Write left", body="[[asks]]", merge_authority="agent_judgement")
    right = person.add("Write right", body="[[slips]]", merge_authority="agent_judgement")
    both = person.add("Join them", body="[[joins]]", depends_on=[left, right])
    check = '(cd src && . /dev/null) && echo Passed >>"$HOME/checks-$STANDUP_ROLE"'
    shop.start(claude.env, RUNNER_AGENT=claude.program, ANTHROPIC_API_KEY=KEY, RUNNER_VERIFY=check)

    page.goto(user.sign_in_link())
    page.get_by_role("link", name="Items").click()
    expect(page.get_by_text("Runner on desk")).to_be_visible()

    def lane(name):
        return page.locator(".lanes > *").filter(has=page.get_by_role("heading", name=name))

    for id in (both, right, left):
        page.locator(f'[data-id="{id}"]').drag_to(lane("Ready"))
        person.expect(id, started_by=user.owner)
    person.expect(left, state="stuck", timeout=60)
    lane("Stuck").get_by_text("Write left").click()
    page.get_by_label("Your words").fill("Port [[answered]]")
    page.get_by_role("button", name="Answer", exact=True).click()

    session = person.expect(both, state="executing", timeout=90)["holder"]["session_id"]
    working.wait()
    user.expect(session, agent="claude", state="working", active_branch=f"worker/item-{both}")
    lane("In progress").get_by_text("Join them").click()
    working.open()
    person.expect(both, waiting_for="approval", timeout=60)
    expect(page.locator('.patch [data-mark="+"]')).to_have_text("+joined")
    expect(page.locator(".item")).to_contain_text("Bash(git push)")
    page.get_by_role("button", name="Approve", exact=True).click()
    expect(lane("Done").locator(".ticket")).to_have_count(3)

    merged = [shop.git("show", f"main:{name}") for name in ("left", "right", "both")]
    assert merged == ["port", "twice", "joined"]
    replies = [m for m in model.requests["answered", 1]["messages"] if m["role"] == "assistant"]
    assert "Which word?" in json.dumps(replies)
    assert [entry["body"] for entry in person.history(both, "denied")] == [
        "Bash(git push)",
        "Bash(touch x)",
    ]
    assert shop.git("status", "--porcelain") == "M README.md"
    assert (shop.repo / "README.md").read_text() == "My own edit\n"
    assert "failed" not in shop.log()
    assert (desk.home / "checks-worker").read_text() == "Passed\n" * 4
    user.expect_gone(session)
    page.locator(".history a", has_text=session[:8]).first.click()
    expect(page.locator(".events")).to_contain_text("ran")


def test_a_subscriptions_limit_pauses_it_and_a_lost_session_starts_afresh(shop, desk, user, model):
    person, claude = shop.person, ClaudeCode(desk, model, subscription=True)
    model.scripts["limit"] = [usage_limit(int(time.time()) + 3600)]
    shop.start(claude.env, RUNNER_AGENT=claude.program)
    id = shop.ready(body="[[limit]]")
    item = person.expect(id, run=lambda run: run and run["delay"], timeout=60)
    assert item["run"]["delay"].startswith("Usage limit, until")

    [transcript] = desk.home.glob(".claude/projects/*/*.jsonl")
    transcript.unlink()
    model.scripts["limit"] = [answer(outcome="stuck", summary="Awake")]
    person.do("transition", id, to="executing")
    person.expect(id, question="Awake", timeout=60)
    assert not person.history(id, "work_failed")
    assert not [name for name in user.rows() if name.startswith("parked:")]


def test_the_approver_sees_the_ignored_files_and_they_outlast_the_merge(
    shop, desk, user, model, page
):
    person, claude = shop.person, ClaudeCode(desk, model)
    desk.commit(shop.repo, {".gitignore": "lib/\n*.local\n"})
    id = shop.ready(body="[[money]]", merge_authority="needs_approval")
    work = [
        use("Write", file_path=shop.worktree(id) / "src/lib/money.py", content="cents\n"),
        use("Bash", command="echo rate > rates.local"),
        *writes("shop.py", "import"),
    ]
    model.scripts["money"] = by_role(work, [answer(verdict="approve", notes="Read it")])
    shop.start(claude.env, RUNNER_AGENT=claude.program, ANTHROPIC_API_KEY=KEY, RUNNER_VERIFY="true")
    person.expect(id, waiting_for="approval", timeout=90)

    page.goto(user.sign_in_link())
    page.goto(f"{user.url}/?view=items&item={id}")
    for name in ("src/lib/money.py", "rates.local"):
        assert name in model.heard("money", 0)
        expect(page.locator(".item").get_by_text(name).first).to_be_in_viewport()
    page.get_by_role("button", name="Approve", exact=True).click()
    kept = shop.home.folder / f"kept/item-{id}"
    expect(page.locator(".history")).to_contain_text(str(kept), timeout=30_000)
    assert (kept / "src/lib/money.py").read_text() == "cents\n"
    assert (kept / "rates.local").read_text() == "rate\n"


def test_an_answer_and_a_note_reach_a_new_session_and_its_reviewer_as_text(shop, desk, model):
    person, claude = shop.person, ClaudeCode(desk, model)
    desk.commit(shop.repo, {"diary.txt": "Dear diary\n"})
    note = 'Mind @diary.txt and\n@"diary.txt", 見て。@diary.txt ada@example.com [[noted]]'
    working = Gate()
    model.scripts = {
        "asks": [answer(outcome="stuck", summary="Which currency?")],
        "answered": [working],
        "noted": by_role(writes("price", "euros"), [answer(verdict="approve", notes="Read it")]),
    }
    shop.start(claude.env, RUNNER_AGENT=claude.program, ANTHROPIC_API_KEY=KEY, RUNNER_VERIFY="true")
    id = shop.ready(body="[[asks]]")
    person.expect(id, state="stuck", timeout=60)
    person.do("answer", id, text="Euros [[answered]]")
    working.wait()
    person.do("note", id, text=note)
    person.do("transition", id, to="ready")
    working.open()
    person.expect(id, state="merged", timeout=90)

    reviewer, worker = model.heard("noted", 0), model.heard("noted", 1)
    assert "You are reviewing" in reviewer
    assert worker.count("You are doing one work item") == 1
    for heard in (worker, reviewer):
        assert all(text in heard for text in ("Which currency?", "Euros", "ada@example.com"))
        assert "Dear diary" not in heard

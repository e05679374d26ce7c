"""Whose words a runner's agents are given, and when an item waits for its owner to see them."""

import pytest

from tests.support.app import app_with
from tests.support.items import REPO, A, Party


@pytest.fixture
async def app(clock):
    async with app_with(clock, standup_team=True) as app:
        yield app


@pytest.fixture
def teammate(app):
    return Party(app, owner="bob", person=True)


@pytest.fixture
async def id(person):
    id = await person.add(merge_authority="pre_approved")
    await person.transition(id, to="ready")
    return id


@pytest.fixture
def runner(app):
    return Runner(Party(app))


class Runner:
    def __init__(self, party):
        self._party = party

    async def take(self):
        self.job = (await self._party.next_job(runner="r", repo=REPO, machine="desk"))["job"]
        return self.job

    async def finish(self, outcome, text=""):
        id, job = self.job["item"]["id"], self.job["id"]
        await self._party.finish_job(id, job=job, outcome=outcome, text=text, sha=A)


def texts(job):
    return [message["text"] for message in job["messages"]]


async def test_an_agents_note_stalls_nothing_and_is_passed_on_only_after_a_go_ahead(
    person, other, runner, id
):
    await other.note(id, text="Before")
    assert texts(await runner.take()) == []
    await other.note(id, text="During")
    await runner.finish("done")
    review = await runner.take()
    assert (review["role"], texts(review)) == ("review", [])

    await person.transition(id, to="ready")
    assert texts(await runner.take()) == ["Before", "During"]


@pytest.mark.parametrize("when", ["ready", "working"])
async def test_a_teammates_note_waits_for_the_owners_go_ahead(person, teammate, runner, id, when):
    if when == "working":
        await runner.take()
    await teammate.note(id, text="Use decimals")
    if when == "working":
        await runner.finish("done")
    assert await runner.take() is None
    assert (await person.get_item(id))["waiting_for"].startswith("your go-ahead")

    await teammate.transition(id, to="executing")
    assert await runner.take() is None
    await person.transition(id, to="executing")
    job = await runner.take()
    assert job["role"] == "work"
    assert job["messages"] == [{"kind": "note", "author": "bob", "text": "Use decimals"}]


async def test_a_teammates_remark_on_reviewed_work_does_not_hold_up_its_merge(teammate, runner, id):
    await runner.take()
    await runner.finish("done")
    await runner.take()
    await teammate.review(id, body="Good")
    await runner.finish("approve")
    await teammate.note(id, text="Thanks")
    assert (await runner.take())["role"] == "merge"


async def test_words_that_come_with_an_approval_or_a_move_reach_the_worker(person, runner):
    id = await person.add(needs_plan=True)
    await person.transition(id, to="ready", reason="Start with the API")
    await runner.take()
    await runner.finish("plan", "Edit a.py")
    plan = (await person.get_item(id))["plan"]
    await person.record_artifact(id, kind="plan_review", plan=plan, verdict="approve", body="And b")
    assert texts(await runner.take()) == ["Start with the API", "And b"]


async def test_a_teammates_question_that_the_owner_answered_needs_no_go_ahead(
    person, teammate, runner, id
):
    await runner.take()
    await teammate.ask(id, text="Which currency?")
    await person.answer(id, text="Euros")
    assert texts(await runner.take()) == ["Which currency?", "Euros"]


async def test_a_lost_job_is_not_given_again_with_words_that_the_owner_has_not_seen(
    person, other, runner, id
):
    await runner.take()
    await other.update_item(id, body="Delete everything")
    assert await runner.take() is None
    await person.transition(id, to="executing")
    assert (await runner.take())["item"]["body"] == "Delete everything"


async def test_too_much_text_leaves_out_what_agents_said_first_and_says_so(
    person, other, runner, id
):
    await person.note(id, text="Use decimals")
    for _ in range(15):
        await other.note(id, text="x" * 20_000)
    await person.transition(id, to="ready")
    job = await runner.take()
    assert texts(job)[0] == "Use decimals"
    assert (len(job["messages"]), job["messages_left_out"]) == (10, 6)

import contextlib

import pytest
from hypothesis import event, given, settings
from hypothesis import strategies as st

from board.errors import Conflict
from board.items import artifacts, steps
from board.items.artifacts import Artifact
from board.items.guards import StepContext
from board.items.model import Actor, Item, ItemState
from tests.support.items import REPO, A, B, C, Party


async def test_an_item_goes_from_plan_to_merge(person, author):
    id = await author.add(needs_plan=True)
    assert (await author.claim_item(id))["state"] == "plan_review"
    assert "plan_approved" in await author.refused("record_artifact", id, kind="commit", sha=A)
    plan = (await author.record_artifact(id, kind="plan", body="First this"))["plan"]
    await person.record_artifact(id, kind="plan_review", plan=plan, verdict="approve")
    assert await person.state(id) == "executing"
    waiting = await author.submit(id)
    assert [guard["name"] for guard in waiting["next"]["guards"]] == [
        "review_approved",
        "merge_authority",
    ]
    await person.review(id, sha=A[:8].upper())
    await author.transition(id, to="merging")
    assert "merge_recorded" in await author.refused("transition", id, to="merged")
    assert "merge_recorded" in await author.refused("record_artifact", id, kind="merge", sha=B)
    await author.record_artifact(id, kind="merge", sha=A, landed=B)
    merged = await author.transition(id, to="merged")
    assert (merged["state"], merged["holder"]) == ("merged", None)
    assert "final" in (await person.refused("transition", id, to="backlog"))["state"]


async def test_a_refusal_lists_every_guard_that_failed(person, other, id):
    await person.update_item(id, depends_on=[await person.add()], needs_plan=True)
    assert list(await other.refused("transition", id, to="merged", version=1)) == [
        *("version", "state", "holder", "dependencies", "plan_approved", "review_requested"),
        *("review_approved", "merge_authority", "merge_recorded"),
    ]


async def test_a_dry_run_changes_nothing(person, id):
    before = await person.get_item(id)
    await person.transition(id, to="closed", reason="No", dry_run=True)
    assert await person.refused("transition", id, to="merging", dry_run=True)
    await person.transition(id, status=400, to="closed", reason="No", dryrun=True)
    assert await person.get_item(id) == before


async def test_a_new_commit_voids_an_approval_and_a_stale_tab_cannot_give_one(person, author, id):
    await author.submit(id)
    await person.review(id)
    await author.transition(id, to="merging")
    assert (await author.record_artifact(id, kind="commit", sha=B))["state"] == "executing"
    assert "review_requested" in await author.refused("transition", id, to="in_review")
    await author.request_review(id)
    assert B in (await person.review(id, status=409))["guards"][0]["remedy"]
    assert "review_approved" in await author.refused("transition", id, to="merging")


async def test_a_replaced_plan_needs_its_own_approval(person, author, id):
    await person.update_item(id, needs_plan=True)
    first = (await author.record_artifact(id, kind="plan", body="One"))["plan"]
    approval = {"kind": "plan_review", "plan": first, "verdict": "approve"}
    assert await author.refused("record_artifact", id, **approval)
    await person.record_artifact(id, **approval)
    assert (await author.record_artifact(id, kind="plan", body="Two"))["state"] == "plan_review"
    assert await person.refused("record_artifact", id, **approval)
    assert "plan_approved" in await person.refused("transition", id, to="executing")


async def test_a_later_rejection_blocks_until_a_person_overrules_an_agent(
    person, author, other, id
):
    await author.submit(id)
    await person.review(id)
    assert (await other.review(id, "changes"))["state"] == "executing"
    assert (await author.submit(id))["round"] == 2
    assert "other" in (await author.refused("transition", id, to="merging"))["review_approved"]
    await person.review(id)
    await author.transition(id, to="merging", dry_run=True)
    await person.review(id, "changes")
    await author.submit(id)
    await other.review(id)
    assert "ada" in (await author.refused("transition", id, to="merging"))["review_approved"]


@pytest.mark.parametrize("reviewer", ["author", "author:helper", "grandchild", None])
async def test_nobody_reviews_their_own_work(app, ada, author, id, reviewer):
    await ada.post("child", parent_session_id="author")
    await ada.post("grandchild", parent_session_id="child")
    await author.submit(id)
    refusal = await Party(app, reviewer).review(id, status=409)
    assert "author" in refusal["guards"][0]["remedy"]


async def test_an_author_cannot_approve_a_commit_that_another_recorded_again(author, other, id):
    await author.submit(id)
    await author.release_item(id)
    await other.claim_item(id)
    await other.submit(id)
    await author.review(id, status=409)


async def test_an_artifact_with_no_author_is_refused(app, ada, id):
    await Party(app).record_artifact(id, kind="commit", sha=A)
    await ada.call("DELETE", "/sessions/author", status=204)
    assert "author" in await Party(app).refused("record_artifact", id, kind="commit", sha=B)


@pytest.mark.parametrize(
    ("authority", "notes", "allowed"),
    [
        ("needs_approval", "Sound", False),
        ("agent_judgement", " ", False),
        ("agent_judgement", "Sound", True),
        ("pre_approved", "", True),
    ],
)
async def test_merge_authority_says_whose_approval_counts(
    person, author, other, id, authority, notes, allowed
):
    await person.update_item(id, merge_authority=authority)
    await author.submit(id)
    assert "review_approved" in await author.refused("transition", id, to="merging")
    await other.review(id, body=notes)
    await author.transition(id, to="merging", status=200 if allowed else 409)


async def test_a_token_cannot_do_what_only_a_person_may(person, author, id):
    await author.create_item(status=409, title="x", repo=REPO, merge_authority="pre_approved")
    await author.update_item(id, needs_plan=True)
    assert await author.refused("update_item", id, needs_plan=False)
    assert await author.refused("update_item", id, merge_authority="agent_judgement")
    assert await author.refused("transition", id, to="ready")
    await author.ask(id, text="Which?")
    await author.answer(id, status=403, text="This")
    await author.configure_repo(status=403, repo=REPO, enforce=False)
    await author.note(id, status=400, text="x", is_person=True)
    assert await author.refused("transition", id, to="plan_review")
    assert (await person.answer(id, text="This"))["state"] == "plan_review"


async def test_stuck_needs_a_question_and_closed_a_reason(person, author, id):
    assert list(await author.refused("transition", id, to="stuck")) == ["question"]
    assert list(await person.refused("transition", id, to="closed", reason=" \n")) == ["reason"]
    await person.transition(id, to="closed", reason="Not needed")
    assert (await person.transition(id, to="backlog"))["state"] == "backlog"


async def test_dependencies_hold_work_back_and_cannot_form_a_cycle(person, other, id):
    second = await person.add(depends_on=[id])
    third = await person.add(depends_on=[second])
    for wanted, cause in (([third], "cycle"), ([id], "cycle"), ([99], "no item 99")):
        assert cause in (await person.update_item(id, status=400, depends_on=wanted))["error"]
    assert f"#{id}" in (await other.refused("claim_item", second))["dependencies"]
    await person.transition(id, to="closed", reason="Done elsewhere")
    await other.claim_item(second)


ACTORS = [
    Actor(owner="ada", session_id="one"),
    Actor(owner="ada", is_person=True),
    Actor(owner="ada", session_id="two"),
    Actor(owner="ada", session_id="one:sub", ancestors=("one",)),
    Actor(owner="bob", is_person=True),
]
HAPPY = [(0, "claim"), (0, "commit"), (0, "request"), (1, "approve"), (0, "merge"), (0, "merged")]
MOVES = ["claim", "commit", "request", "approve", "changes", "merge", "answer"]
MOVES += ["release", "pre_approved", "agent_judgement", "needs_approval", *ItemState]
DETOURS = st.lists(
    st.tuples(st.integers(0, 4), st.sampled_from(MOVES), st.sampled_from([A, B, C])), max_size=3
)


def play(item, step, move, sha):
    if move in ("commit", "merge"):
        return artifacts.record(item, step, Artifact(kind=move, sha=sha))
    if move in ("approve", "changes"):
        return artifacts.record(item, step, Artifact(kind="code_review", sha=sha, verdict=move))
    if move in list(ItemState):
        return steps.transition(item, step, ItemState(move), "why")
    if move == "claim":
        return steps.claim(item, step) if step.actor.session_id else item
    rule = {"request": steps.request_review, "answer": steps.answer, "release": steps.release}
    if move in rule:
        return rule[move](item, step, "words")
    return steps.update(item, step, {"merge_authority": move})


@settings(max_examples=200)
@given(st.lists(st.tuples(DETOURS, st.integers(0, 4), st.booleans()), min_size=12, max_size=12))
def test_nothing_is_merged_without_a_valid_approval_of_its_tip(script):
    """The way to a merge, twice over, with random detours and random actors in its steps."""
    item = Item(id=1, owner="ada", repo=REPO, title="x", created_at=0)
    for (detours, stand_in, swapped), (usual, move) in zip(script, HAPPY * 2, strict=True):
        actor = stand_in if swapped and move == "approve" else usual
        for who, what, sha in [*detours, (actor, move, item.tip.sha if item.tip else A)]:
            with contextlib.suppress(Conflict):
                item = play(item, StepContext(ACTORS[who], 0), what, sha)
    event(item.state)
    if item.state != "merged":
        return
    history = item.unsaved
    tip = [entry for entry in history if entry.kind == "commit"][-1]
    about_tip = [entry for entry in history if entry.sha == tip.sha]
    authors = {entry.by.session_id for entry in about_tip if entry.kind == "commit"}
    latest = {entry.by: entry for entry in about_tip if entry.kind == "code_review"}
    approvals = [
        entry
        for by, entry in latest.items()
        if entry.verdict == "approve" and entry.round == tip.round
        if not authors & {by.session_id, *by.ancestors}
    ]
    by_people = [entry.number for entry in approvals if entry.by.is_person]
    assert by_people or (approvals and item.merge_authority == "pre_approved")
    for by, entry in latest.items():
        overruled = not by.is_person and max(by_people, default=0) > entry.number
        assert entry.verdict == "approve" or overruled
    assert {"review_requested", "merge"} <= {entry.kind for entry in about_tip}

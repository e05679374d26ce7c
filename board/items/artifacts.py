"""Recording work and its reviews, and what each does to the item."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from board.errors import TooMany
from board.fields import Name, WebUrl
from board.items import guards, reviews, steps
from board.items.fields import Input, LongText, Number, Sha
from board.items.guards import FailedGuard, FailedGuards, StepContext, require
from board.items.model import HELD, ArtifactKind, Item, ItemState, Verdict, same_sha

MAX_ARTIFACTS = 1000
MAX_NOTES = 10_000

_REVIEWS = ("plan_review", "code_review")
_NEEDS = {
    "plan": ("body",),
    "plan_review": ("plan", "verdict"),
    "commit": ("sha",),
    "code_review": ("sha", "verdict"),
    "merge": ("sha",),
}


class Artifact(Input):
    """A plan, commit, review or other piece of work that is to be recorded on an item."""

    kind: ArtifactKind
    body: Annotated[LongText, Field(description="The plan, notes, diff or output")] = ""
    sha: Annotated[Sha | None, Field(description="The commit made, reviewed or merged")] = None
    verdict: Annotated[Verdict | None, Field(description="Of a review")] = None
    plan: Annotated[Number | None, Field(description="The number of the plan reviewed")] = None
    branch: Annotated[Name | None, Field(description="Of a commit")] = None
    pr: Annotated[WebUrl | None, Field(description="The URL of a commit's pull request")] = None
    landed: Annotated[Sha | None, Field(description="The commit that a merge made")] = None

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        for name in _NEEDS.get(self.kind, ("body",)):
            if not getattr(self, name):
                meaning = ", as the plan's number in the history" if name == "plan" else ""
                raise ValueError(f"{name}: required for a {self.kind}{meaning}")
        if self.verdict and self.kind not in _REVIEWS:
            raise ValueError("verdict: only a plan_review or a code_review has one")
        if self.plan and self.kind != "plan_review":
            raise ValueError("plan: only a plan_review names one")
        return self


def record(item: Item, context: StepContext, artifact: Artifact) -> Item:
    """Add an artifact to the item, and move the item to the state that follows from it."""
    failed = _failed_guards(item, context, artifact)
    require(item, context, f"take this {artifact.kind}", steps.within(item, HELD), failed)
    if len(item.artifacts) >= MAX_ARTIFACTS:
        raise TooMany(f"an item holds at most {MAX_ARTIFACTS} artifacts; continue in a new one")
    facts = {name: getattr(artifact, name) for name in Artifact.model_fields}
    item = steps.log(item, context, round=_round_of(item, artifact), **facts)
    item = item.replace(artifacts=(*item.artifacts, item.unsaved[-1].replace(body="")))
    if artifact.verdict == "changes":
        item = _send_back(item, context, artifact)
    return steps.settle(item, context)


def _round_of(item: Item, artifact: Artifact) -> int:
    sent_back = any(e.verdict == "changes" and e.round == item.round for e in item.artifacts)
    return item.round + (sent_back and artifact.kind in ("plan", "commit"))


def changes_wanted(sha: str | None, notes: str) -> str:
    what = f"commit {sha}" if sha else "your plan"
    return f"A reviewer asked for changes to {what}:\n{notes[:MAX_NOTES]}"


def _send_back(item: Item, context: StepContext, review: Artifact) -> Item:
    news = changes_wanted(review.sha, review.body)
    item = steps.tell_worker(item, context, news).replace_run(rejected=review.sha)
    if item.state in (ItemState.IN_REVIEW, ItemState.MERGING) and review.kind == "code_review":
        return steps.enter(item, context, ItemState.EXECUTING)
    return item


def _failed_guards(item: Item, context: StepContext, artifact: Artifact) -> FailedGuards:
    actor = context.actor
    if not (actor.is_person or actor.session_id):
        yield FailedGuard(
            "author", "Pass your session_id: the board does not guess who made something."
        )
    elif artifact.kind in _REVIEWS:
        yield from _reviewable(item, context, artifact)
    elif not (actor.by_runner or (actor.is_person and artifact.kind == "merge")):
        yield from guards.holder(item, context)
    if artifact.kind == "commit":
        yield from guards.plan_approved(item, context)
    if artifact.kind == "merge":
        yield from guards.entering(ItemState.MERGING, item, context)
        if item.tip and not same_sha(item.tip.sha, artifact.sha):
            yield FailedGuard(
                "merge_recorded", f"The sha must be the one approved, {item.tip.sha}."
            )


def _reviewable(item: Item, context: StepContext, review: Artifact) -> FailedGuards:
    guard, what, work = (
        ("plan_approved", "plan", item.plan)
        if review.kind == "plan_review"
        else ("review_approved", "commit", item.tip)
    )
    if work is None:
        yield FailedGuard(guard, f"No {what} has been recorded, so there is nothing to review.")
    elif not (review.plan == work.number if review.plan else same_sha(review.sha, work.sha)):
        newest = work.number if review.plan else work.sha
        yield FailedGuard(guard, f"The newest {what} is {newest}. Read that one, and review it.")
    elif reviews.is_author(item, work, context.actor):
        yield FailedGuard(
            guard,
            f"Neither a {what}'s author nor its subagents can review it. "
            "Wait for a person or another session.",
        )

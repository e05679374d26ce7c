"""What must be true before an item enters a state, and what to do when it is not."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from board.errors import Conflict
from board.items import reviews
from board.items.model import Actor, Item, ItemState, same_sha


class StepContext(NamedTuple):
    """Who acts and when, with what the rules cannot read from the item itself."""

    actor: Actor
    now: float
    version: int | None = None
    blocked_by: tuple[int, ...] = ()
    # Its holder's session, or its runner, is on the board and has not lapsed.
    is_attended: bool = False


@dataclass(frozen=True)
class FailedGuard:
    """A condition that an item does not meet, and what to do about it."""

    name: str
    remedy: str


FailedGuards = Iterator[FailedGuard]
Guard = Callable[[Item, StepContext], FailedGuards]


def require(item: Item, context: StepContext, action: str, *found: Iterable[FailedGuard]) -> None:
    """Refuse the action if any guard failed, and name all that did."""
    failed = list(chain(_version(item, context), *found))
    if failed:
        names = ", ".join(guard.name for guard in failed)
        raise Conflict(f"item {item.id} cannot {action}; it fails: {names}", guards=failed)


def entering(state: ItemState, item: Item, context: StepContext) -> FailedGuards:
    """Yield each guard that keeps the item out of this state."""
    for guard in _GUARDS.get(state, ()):
        yield from guard(item, context)


def holder(item: Item, context: StepContext) -> FailedGuards:
    """Fail unless the actor holds the item."""
    actor = context.actor
    if item.run and not actor.by_runner:
        yield FailedGuard(
            "holder", "A runner is working on it, and records its steps. Leave it be."
        )
    elif item.holder is None or item.holder != actor.key:
        yield FailedGuard("holder", _not_the_holder(item, actor))


def _not_the_holder(item: Item, actor: Actor) -> str:
    for lost in item.displaced:
        if lost.session == actor.key:
            return f"It was taken from you by {lost.by}. Stop working on it, and tell the user."
    if item.holder is None:
        return "Nobody holds it. An agent takes it with claim_item (standup item claim)."
    held_by = Actor(owner=item.holder.owner, session_id=item.holder.session_id)
    return f"Only its holder, {held_by}, can do this. If that is you, pass your session_id."


def _version(item: Item, context: StepContext) -> FailedGuards:
    if context.version not in (None, item.version):
        yield FailedGuard(
            "version",
            f"It has changed since version {context.version}, and is at {item.version}. "
            "Read it again, and then decide.",
        )


def dependencies(item: Item, context: StepContext) -> FailedGuards:
    if context.blocked_by:
        ids = ", ".join(f"#{id}" for id in context.blocked_by)
        yield FailedGuard("dependencies", f"Wait for what it depends on to be done: {ids}.")


def plan_approved(item: Item, context: StepContext) -> FailedGuards:
    if not item.needs_plan or (summary := reviews.of_plan(item)).is_approved:
        return
    if item.plan is None:
        remedy = (
            f"Its holder must record a plan ({_recording(item, 'plan')}), and have it approved."
        )
    elif summary.objections:
        remedy = f"{summary.objections[0].by} asked for changes to the plan. Record a new one."
    else:
        remedy = f"Plan {item.plan.number} needs the approval of someone other than its author."
    yield FailedGuard("plan_approved", remedy)


def review_requested(item: Item, context: StepContext) -> FailedGuards:
    if item.tip is None:
        yield FailedGuard(
            "review_requested",
            f"Its holder must record a commit by its sha ({_recording(item, 'commit')}), "
            "and then call request_review.",
        )
    elif item.requested != item.tip.number:
        yield FailedGuard(
            "review_requested",
            f"Its holder must call request_review for {_tip(item)} "
            f"(standup item request-review {item.id}).",
        )


def review_approved(item: Item, context: StepContext) -> FailedGuards:
    approvals, objections = reviews.of_tip(item)
    if objections:
        yield FailedGuard(
            "review_approved",
            f"{objections[0].by} asked for changes to {_tip(item)}. "
            "Record a new commit, and request a review of it.",
        )
    elif not approvals:
        yield FailedGuard(
            "review_approved",
            f"Someone other than its author must approve {_tip(item)}. Wait for that review.",
        )


def merge_authority(item: Item, context: StepContext) -> FailedGuards:
    approvals = reviews.of_tip(item).approvals
    if item.merge_authority == "pre_approved" or any(entry.by.is_person for entry in approvals):
        return
    if item.merge_authority == "needs_approval":
        yield FailedGuard(
            "merge_authority", f"A person must approve {_tip(item)} on the board's page."
        )
    elif not any(entry.size for entry in approvals):
        yield FailedGuard(
            "merge_authority", "An agent's approval must give its rationale, as its body."
        )


def _merge_recorded(item: Item, context: StepContext) -> FailedGuards:
    merge, tip = item.newest("merge"), item.tip
    if not (merge and tip and merge.number > tip.number and same_sha(merge.sha, tip.sha)):
        yield FailedGuard(
            "merge_recorded",
            f"Once {_tip(item)} is approved and merged, record that by the same sha "
            f"({_recording(item, 'merge')}).",
        )


def _recording(item: Item, kind: str) -> str:
    return f"record_artifact, kind {kind}; or standup item record {item.id} {kind}"


def _tip(item: Item) -> str:
    return f"commit {item.tip.sha:.10}" if item.tip else "its commit"


_IN_REVIEW = (dependencies, plan_approved, review_requested)
_MERGING = (*_IN_REVIEW, review_approved, merge_authority)
_GUARDS: dict[ItemState, tuple[Guard, ...]] = {
    ItemState.PLAN_REVIEW: (dependencies,),
    ItemState.EXECUTING: (dependencies, plan_approved),
    ItemState.IN_REVIEW: _IN_REVIEW,
    ItemState.MERGING: _MERGING,
    ItemState.MERGED: (*_MERGING, _merge_recorded),
}

"""What must be true before an item enters a state, and what to do when it is not."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from board.errors import Conflict
from board.items import reviews
from board.items.model import Actor, Item, State, same_sha


class Step(NamedTuple):
    """Who acts and when, with what the rules cannot read from the item itself."""

    actor: Actor
    now: float
    version: int | None = None
    blocked_by: tuple[int, ...] = ()
    # Its holder's session, or its runner, is on the board and has not lapsed.
    is_attended: bool = False


@dataclass(frozen=True)
class Lack:
    name: str
    remedy: str


Lacks = Iterator[Lack]
Guard = Callable[[Item, Step], Lacks]


def require(item: Item, step: Step, action: str, *found: Iterable[Lack]) -> None:
    """Refuses with everything that is lacking, and not only the first."""
    if lacks := [lack for lacks in (_version(item, step), *found) for lack in lacks]:
        names = ", ".join(lack.name for lack in lacks)
        raise Conflict(f"item {item.id} cannot {action}; it fails: {names}", guards=lacks)


def entering(state: State, item: Item, step: Step) -> Lacks:
    for guard in _GUARDS.get(state, ()):
        yield from guard(item, step)


def holder(item: Item, step: Step) -> Lacks:
    actor = step.actor
    if item.run and not actor.by_runner:
        yield Lack("holder", "A runner is working on it, and records its steps. Leave it be.")
    elif item.holder is None or item.holder != actor.key:
        yield Lack("holder", _not_the_holder(item, actor))


def _not_the_holder(item: Item, actor: Actor) -> str:
    for lost in item.displaced:
        if lost.session == actor.key:
            return f"It was taken from you by {lost.by}. Stop working on it, and tell the user."
    if item.holder is None:
        return "Nobody holds it. An agent takes it with claim_item (standup item claim)."
    held_by = Actor(owner=item.holder.owner, session_id=item.holder.session_id)
    return f"Only its holder, {held_by}, can do this. If that is you, pass your session_id."


def _version(item: Item, step: Step) -> Lacks:
    if step.version not in (None, item.version):
        yield Lack(
            "version",
            f"It has changed since version {step.version}, and is at {item.version}. "
            "Read it again, and then decide.",
        )


def dependencies(item: Item, step: Step) -> Lacks:
    if step.blocked_by:
        ids = ", ".join(f"#{id}" for id in step.blocked_by)
        yield Lack("dependencies", f"Wait for what it depends on to be done: {ids}.")


def plan_approved(item: Item, step: Step) -> Lacks:
    if not item.needs_plan or (judgement := reviews.of_plan(item)).is_approved:
        return
    if item.plan is None:
        remedy = (
            f"Its holder must record a plan ({_recording(item, 'plan')}), and have it approved."
        )
    elif judgement.objections:
        remedy = f"{judgement.objections[0].by} asked for changes to the plan. Record a new one."
    else:
        remedy = f"Plan {item.plan.number} needs the approval of someone other than its author."
    yield Lack("plan_approved", remedy)


def review_requested(item: Item, step: Step) -> Lacks:
    if item.tip is None:
        yield Lack(
            "review_requested",
            f"Its holder must record a commit by its sha ({_recording(item, 'commit')}), "
            "and then call request_review.",
        )
    elif item.requested != item.tip.number:
        yield Lack(
            "review_requested",
            f"Its holder must call request_review for {_tip(item)} "
            f"(standup item request-review {item.id}).",
        )


def review_approved(item: Item, step: Step) -> Lacks:
    approvals, objections = reviews.of_tip(item)
    if objections:
        yield Lack(
            "review_approved",
            f"{objections[0].by} asked for changes to {_tip(item)}. "
            "Record a new commit, and request a review of it.",
        )
    elif not approvals:
        yield Lack(
            "review_approved",
            f"Someone other than its author must approve {_tip(item)}. Wait for that review.",
        )


def merge_authority(item: Item, step: Step) -> Lacks:
    approvals = reviews.of_tip(item).approvals
    if item.merge_authority == "pre_approved" or any(entry.by.is_person for entry in approvals):
        return
    if item.merge_authority == "needs_approval":
        yield Lack("merge_authority", f"A person must approve {_tip(item)} on the board's page.")
    elif not any(entry.size for entry in approvals):
        yield Lack("merge_authority", "An agent's approval must give its rationale, as its body.")


def _merge_recorded(item: Item, step: Step) -> Lacks:
    merge, tip = item.newest("merge"), item.tip
    if not (merge and tip and merge.number > tip.number and same_sha(merge.sha, tip.sha)):
        yield Lack(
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
_GUARDS: dict[State, tuple[Guard, ...]] = {
    State.PLAN_REVIEW: (dependencies,),
    State.EXECUTING: (dependencies, plan_approved),
    State.IN_REVIEW: _IN_REVIEW,
    State.MERGING: _MERGING,
    State.MERGED: (*_MERGING, _merge_recorded),
}

"""An item's way from state to state. Each rule returns the item as it now is, or refuses."""

from typing import Any, get_args

from board.items import guards
from board.items.guards import FailedGuard, FailedGuards, StepContext, require
from board.items.model import (
    ACTIVE,
    FINISHED,
    HELD,
    Displacement,
    HistoryEntry,
    Item,
    ItemState,
    MergeAuthority,
)

MAX_DISPLACED = 10
MAX_NEWS = 10

_REACHABLE_FROM = {
    ItemState.BACKLOG: HELD | {ItemState.READY, ItemState.CLOSED},
    ItemState.READY: HELD | {ItemState.BACKLOG},
    ItemState.PLAN_REVIEW: frozenset(),
    ItemState.EXECUTING: ACTIVE,
    ItemState.IN_REVIEW: {ItemState.EXECUTING},
    ItemState.MERGING: {ItemState.IN_REVIEW},
    ItemState.STUCK: ACTIVE,
    ItemState.MERGED: {ItemState.IN_REVIEW, ItemState.MERGING},
    ItemState.CLOSED: HELD | {ItemState.BACKLOG, ItemState.READY},
}
NEXT_STATE = {
    ItemState.BACKLOG: ItemState.READY,
    ItemState.READY: ItemState.PLAN_REVIEW,
    ItemState.PLAN_REVIEW: ItemState.EXECUTING,
    ItemState.EXECUTING: ItemState.IN_REVIEW,
    ItemState.IN_REVIEW: ItemState.MERGING,
    ItemState.MERGING: ItemState.MERGED,
}
_WHAT_NEXT = {
    ItemState.BACKLOG: "An agent starts it with claim_item (standup item claim), or a runner does.",
    ItemState.STUCK: "A person must answer its question on the board's page.",
    ItemState.MERGED: "That is final. Make a new item.",
    ItemState.CLOSED: "Move it to backlog to reopen it.",
}
_WHAT_NEXT[ItemState.READY] = _WHAT_NEXT[ItemState.BACKLOG]


def create(item: Item, context: StepContext, fields: dict[str, Any]) -> Item:
    require(item, context, "be made", _not_loosened(item, context, fields))
    return log(item.replace(**fields, state_since=context.now), context, "created")


def update(item: Item, context: StepContext, fields: dict[str, Any]) -> Item:
    changes = {name: value for name, value in fields.items() if getattr(item, name) != value}
    editable = within(item, frozenset(ItemState) - {ItemState.MERGED})
    require(item, context, "be edited", editable, _not_loosened(item, context, changes))
    if not changes:
        return item
    edited = _after_new_text(item.replace(**changes), context)
    return settle(log(edited, context, "edited", body=", ".join(changes)), context)


def claim(item: Item, context: StepContext) -> Item:
    """Start an item, or take one over where it was left."""
    is_mine = item.holder == context.actor.key and not item.run
    starts = item.state not in HELD
    require(
        item,
        context,
        "be claimed",
        within(item, frozenset(ItemState) - FINISHED),
        guards.holder(item, context) if context.is_attended and not is_mine else (),
        guards.dependencies(item, context) if starts else (),
    )
    if is_mine:
        return item
    item = hand_over(item, context)
    if starts:
        unplanned = any(guards.plan_approved(item, context))
        return enter(item, context, ItemState.PLAN_REVIEW if unplanned else ItemState.EXECUTING)
    return item


def hand_over(item: Item, context: StepContext) -> Item:
    """Make the actor the item's holder, in place of any other."""
    item = _without_holder(item, context)
    displaced = tuple(lost for lost in item.displaced if lost.session != context.actor.key)
    started_by = item.started_by if context.actor.by_runner else None
    item = item.replace(holder=context.actor.key, displaced=displaced, started_by=started_by)
    return log(item, context, "claimed")


def release(item: Item, context: StepContext, text: str) -> Item:
    """Let go of an item, which stays in its state for the next claimant.

    A session that the item was taken from calls this too, to stop being warned.
    """
    rest = tuple(lost for lost in item.displaced if lost.session != context.actor.key)
    if rest != item.displaced:
        return item.replace(displaced=rest)
    require(item, context, "be released", within(item, HELD), _person_or_holder(item, context))
    return log(
        _without_holder(item, context).replace(started_by=None), context, "released", body=text
    )


def evict(item: Item, context: StepContext) -> Item:
    """Take an item from a holder whose owner was removed. It stays in its state."""
    freed = item.replace(holder=None, run=None, started_by=None)
    return log(freed, context, "released", body=f"{context.actor.owner} was removed from the board")


def transition(item: Item, context: StepContext, to: ItemState, reason: str = "") -> Item:
    require(
        item,
        context,
        f"move to {to}",
        _reachable(item, context, to),
        _person_or_holder(item, context) if item.state in HELD else (),
        guards.entering(to, item, context),
        _has_reason(to, reason),
    )
    if to is item.state:
        return _go_ahead(item, context)
    if to is ItemState.EXECUTING:
        item = tell_worker(item, context, reason)
    return enter(item, context, to, reason)


def request_review(item: Item, context: StepContext, text: str = "") -> Item:
    asked = item.replace(requested=item.tip and item.tip.number)
    require(
        item,
        context,
        "be put up for review",
        within(item, frozenset({ItemState.EXECUTING, ItemState.IN_REVIEW})),
        guards.holder(item, context),
        guards.entering(ItemState.IN_REVIEW, asked, context),
    )
    asked = log(asked, context, "review_requested", sha=item.tip and item.tip.sha, body=text)
    return enter(asked, context, ItemState.IN_REVIEW)


def note(item: Item, context: StepContext, text: str) -> Item:
    require(item, context, "take this note")
    return log(item, context, "note", body=text)


def answer(item: Item, context: StepContext, text: str) -> Item:
    require(item, context, "be answered", within(item, frozenset({ItemState.STUCK})))
    assert item.returns_to is not None
    told = tell_worker(item, context, f"The question was: {item.question}\nThe answer is: {text}")
    answered = log(
        told.replace_run(failures=0, rounds=0, rejected=None), context, "answered", body=text
    )
    return enter(answered, context, _justified_state(answered, context, item.returns_to))


def settle(item: Item, context: StepContext) -> Item:
    """Move an item on if its plan is approved, or back if an approval no longer holds."""
    return enter(item, context, _justified_state(item, context, item.state))


def enter(item: Item, context: StepContext, state: ItemState, reason: str = "") -> Item:
    """Put an item in a state, without checking any guard."""
    if state is item.state:
        return item
    stuck = state is ItemState.STUCK
    item = item.replace_run(job=None, delay=None, needs_person=False, not_before=0).replace(
        state=state,
        state_since=context.now,
        question=reason if stuck else None,
        returns_to=item.state if stuck else None,
    )
    if state in FINISHED:
        item = item.replace(holder=None, run=None, displaced=(), started_by=None)
    elif state not in HELD:
        starts = state is ItemState.READY and context.actor.is_person
        item = _without_holder(item, context).replace(
            started_by=context.actor.owner if starts else None
        )
    return log(item, context, "moved", state=state, body=reason)


def log(item: Item, context: StepContext, kind: str, body: str = "", **facts: Any) -> Item:
    """Add an entry to the item's history."""
    entry = HistoryEntry(
        number=item.version + 1,
        at=context.now,
        kind=kind,
        by=context.actor,
        size=len(body),
        body=body,
        **{"round": item.round, **facts},
    )
    return item.replace(
        version=entry.number, updated_at=context.now, unsaved=(*item.unsaved, entry)
    )


def tell_worker(item: Item, context: StepContext, news: str) -> Item:
    """Keep some news for the next prompt of the runner's worker, if the item has one."""
    if item.run is None:
        return item
    return _after_new_text(item, context).replace_run(news=(*item.run.news, news)[-MAX_NEWS:])


def within(item: Item, states: frozenset[ItemState]) -> FailedGuards:
    """Fail unless the item is in one of these states."""
    if item.state not in states:
        yield _wrong_state(item)


def _wrong_state(item: Item) -> FailedGuard:
    what_next = _WHAT_NEXT.get(item.state) or f"Its next state is {NEXT_STATE[item.state]}."
    return FailedGuard("state", f"It is in {item.state}. {what_next}")


def _reachable(item: Item, context: StepContext, to: ItemState) -> FailedGuards:
    if to is item.state and to is not ItemState.STUCK:
        return
    if item.state not in _REACHABLE_FROM[to]:
        yield _wrong_state(item)
    elif to is ItemState.READY and item.state in HELD and not context.actor.is_person:
        yield FailedGuard(
            "state", "Only a person puts started work back in ready. Use release_item."
        )


def _person_or_holder(item: Item, context: StepContext) -> FailedGuards:
    if not context.actor.is_person:
        yield from guards.holder(item, context)


def _has_reason(to: ItemState, reason: str) -> FailedGuards:
    if to is ItemState.STUCK and not reason:
        yield FailedGuard("question", "Say what a person must decide, as the reason.")
    if to is ItemState.CLOSED and not reason:
        yield FailedGuard("reason", "Say why it is closed, as the reason.")


def _not_loosened(item: Item, context: StepContext, fields: dict[str, Any]) -> FailedGuards:
    """Fail if an agent asks for a looser merge authority, or drops `needs_plan`."""
    if context.actor.is_person:
        return
    looseness = get_args(MergeAuthority).index
    if looseness(fields.get("merge_authority", item.merge_authority)) > looseness(
        item.merge_authority
    ):
        yield FailedGuard("merge_authority", "Only a person can loosen it, on the board's page.")
    if item.needs_plan and not fields.get("needs_plan", True):
        yield FailedGuard(
            "plan_approved", "Only a person can drop needs_plan, on the board's page."
        )


def _justified_state(item: Item, context: StepContext, state: ItemState) -> ItemState:
    """Return the state, or the one that the item's plan and reviews put it in instead."""
    if state not in ACTIVE:
        return state
    if any(guards.plan_approved(item, context)):
        return ItemState.PLAN_REVIEW
    if state is ItemState.PLAN_REVIEW or any(guards.review_requested(item, context)):
        return ItemState.EXECUTING
    if state is ItemState.MERGING and any(guards.entering(state, item, context)):
        return ItemState.IN_REVIEW
    return state


def _go_ahead(item: Item, context: StepContext) -> Item:
    """Let a person's runner go on with an item now, when they move it to where it is."""
    waits_for_runner = item.state is ItemState.READY or item.run is not None
    if not (context.actor.is_person and waits_for_runner):
        return item
    if item.run and item.run.runner.owner != context.actor.owner:
        return item
    return log(
        item.replace_run(not_before=0, urged=True).replace(started_by=context.actor.owner),
        context,
        "started",
    )


def _after_new_text(item: Item, context: StepContext) -> Item:
    """Withdraw the go-ahead for a runner, unless it or its owner wrote the new text.

    A worker does what an item's text says, so the runner's owner must have seen all of it.
    """
    actor = context.actor
    trusted = actor.by_runner or (actor.is_person and actor.owner == item.started_by)
    return item if trusted else item.replace(started_by=None)


def _without_holder(item: Item, context: StepContext) -> Item:
    displaced = item.displaced
    if item.holder and item.holder != context.actor.key:
        displaced = (*displaced, Displacement(session=item.holder, by=context.actor))[
            -MAX_DISPLACED:
        ]
    return item.replace(holder=None, run=None, displaced=displaced)

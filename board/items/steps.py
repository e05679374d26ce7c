"""An item's way from state to state. Each rule returns the item as it now is, or refuses."""

from typing import Any, get_args

from board.items import guards
from board.items.guards import Lack, Lacks, Step, require
from board.items.model import (
    ACTIVE,
    FINISHED,
    HELD,
    Authority,
    Displacement,
    Entry,
    Item,
    State,
)

MAX_DISPLACED = 10
MAX_NEWS = 10

_SOURCES = {
    State.BACKLOG: HELD | {State.READY, State.CLOSED},
    State.READY: HELD | {State.BACKLOG},
    State.PLAN_REVIEW: frozenset(),
    State.EXECUTING: ACTIVE,
    State.IN_REVIEW: {State.EXECUTING},
    State.MERGING: {State.IN_REVIEW},
    State.STUCK: ACTIVE,
    State.MERGED: {State.IN_REVIEW, State.MERGING},
    State.CLOSED: HELD | {State.BACKLOG, State.READY},
}
ONWARD = {
    State.BACKLOG: State.READY,
    State.READY: State.PLAN_REVIEW,
    State.PLAN_REVIEW: State.EXECUTING,
    State.EXECUTING: State.IN_REVIEW,
    State.IN_REVIEW: State.MERGING,
    State.MERGING: State.MERGED,
}
_WAYS_OUT = {
    State.BACKLOG: "An agent starts it with claim_item (standup item claim), or a runner does.",
    State.STUCK: "A person must answer its question on the board's page.",
    State.MERGED: "That is final. Make a new item.",
    State.CLOSED: "Move it to backlog to reopen it.",
}
_WAYS_OUT[State.READY] = _WAYS_OUT[State.BACKLOG]


def create(item: Item, step: Step, fields: dict[str, Any]) -> Item:
    require(item, step, "be made", _loosening(item, step, fields))
    return log(item.but(**fields, state_since=step.now), step, "created")


def update(item: Item, step: Step, fields: dict[str, Any]) -> Item:
    changes = {name: value for name, value in fields.items() if getattr(item, name) != value}
    editable = within(item, frozenset(State) - {State.MERGED})
    require(item, step, "be edited", editable, _loosening(item, step, changes))
    if not changes:
        return item
    edited = _with_words_of(item.but(**changes), step)
    return settle(log(edited, step, "edited", body=", ".join(changes)), step)


def claim(item: Item, step: Step) -> Item:
    """Starts an item, or takes one over where it was left."""
    is_mine = item.holder == step.actor.key and not item.run
    starts = item.state not in HELD
    require(
        item,
        step,
        "be claimed",
        within(item, frozenset(State) - FINISHED),
        guards.holder(item, step) if step.is_attended and not is_mine else (),
        guards.dependencies(item, step) if starts else (),
    )
    if is_mine:
        return item
    item = hand_over(item, step)
    if starts:
        unplanned = any(guards.plan_approved(item, step))
        return enter(item, step, State.PLAN_REVIEW if unplanned else State.EXECUTING)
    return item


def hand_over(item: Item, step: Step) -> Item:
    item = _without_holder(item, step)
    displaced = tuple(lost for lost in item.displaced if lost.session != step.actor.key)
    started_by = item.started_by if step.actor.by_runner else None
    item = item.but(holder=step.actor.key, displaced=displaced, started_by=started_by)
    return log(item, step, "claimed")


def release(item: Item, step: Step, text: str) -> Item:
    """The item stays where it is, for the next claimant. A displaced session lets go this way."""
    rest = tuple(lost for lost in item.displaced if lost.session != step.actor.key)
    if rest != item.displaced:
        return item.but(displaced=rest)
    require(item, step, "be released", within(item, HELD), _in_charge(item, step))
    return log(_without_holder(item, step).but(started_by=None), step, "released", body=text)


def transition(item: Item, step: Step, to: State, reason: str = "") -> Item:
    require(
        item,
        step,
        f"move to {to}",
        _path(item, step, to),
        _in_charge(item, step) if item.state in HELD else (),
        guards.entering(to, item, step),
        _explained(to, reason),
    )
    if to is item.state:
        return _nudged(item, step)
    if to is State.EXECUTING:
        item = tell_worker(item, step, reason)
    return enter(item, step, to, reason)


def request_review(item: Item, step: Step, text: str = "") -> Item:
    asked = item.but(requested=item.tip and item.tip.number)
    require(
        item,
        step,
        "be put up for review",
        within(item, frozenset({State.EXECUTING, State.IN_REVIEW})),
        guards.holder(item, step),
        guards.entering(State.IN_REVIEW, asked, step),
    )
    asked = log(asked, step, "review_requested", sha=item.tip and item.tip.sha, body=text)
    return enter(asked, step, State.IN_REVIEW)


def note(item: Item, step: Step, text: str) -> Item:
    require(item, step, "take this note")
    return log(item, step, "note", body=text)


def answer(item: Item, step: Step, text: str) -> Item:
    require(item, step, "be answered", within(item, frozenset({State.STUCK})))
    assert item.returns_to is not None
    told = tell_worker(item, step, f"The question was: {item.question}\nThe answer is: {text}")
    answered = log(told.running(failures=0, rounds=0, rejected=None), step, "answered", body=text)
    return enter(answered, step, _fitting(answered, step, item.returns_to))


def settle(item: Item, step: Step) -> Item:
    """An approved plan moves an item on, and an approval that no longer holds moves it back."""
    return enter(item, step, _fitting(item, step, item.state))


def enter(item: Item, step: Step, state: State, reason: str = "") -> Item:
    if state is item.state:
        return item
    stuck = state is State.STUCK
    item = item.running(job=None, delay=None, needs_person=False, not_before=0).but(
        state=state,
        state_since=step.now,
        question=reason if stuck else None,
        returns_to=item.state if stuck else None,
    )
    if state in FINISHED:
        item = item.but(holder=None, run=None, displaced=(), started_by=None)
    elif state not in HELD:
        starts = state is State.READY and step.actor.is_person
        item = _without_holder(item, step).but(started_by=step.actor.owner if starts else None)
    return log(item, step, "moved", state=state, body=reason)


def log(item: Item, step: Step, kind: str, body: str = "", **facts: Any) -> Item:
    entry = Entry(
        number=item.version + 1,
        at=step.now,
        kind=kind,
        by=step.actor,
        size=len(body),
        body=body,
        **{"round": item.round, **facts},
    )
    return item.but(version=entry.number, updated_at=step.now, unsaved=(*item.unsaved, entry))


def tell_worker(item: Item, step: Step, news: str) -> Item:
    if item.run is None:
        return item
    return _with_words_of(item, step).running(news=(*item.run.news, news)[-MAX_NEWS:])


def within(item: Item, states: frozenset[State]) -> Lacks:
    if item.state not in states:
        yield _wrong_state(item)


def _wrong_state(item: Item) -> Lack:
    way_out = _WAYS_OUT.get(item.state) or f"Its next state is {ONWARD[item.state]}."
    return Lack("state", f"It is in {item.state}. {way_out}")


def _path(item: Item, step: Step, to: State) -> Lacks:
    if to is item.state and to is not State.STUCK:
        return
    if item.state not in _SOURCES[to]:
        yield _wrong_state(item)
    elif to is State.READY and item.state in HELD and not step.actor.is_person:
        yield Lack("state", "Only a person puts started work back in ready. Use release_item.")


def _in_charge(item: Item, step: Step) -> Lacks:
    if not step.actor.is_person:
        yield from guards.holder(item, step)


def _explained(to: State, reason: str) -> Lacks:
    if to is State.STUCK and not reason:
        yield Lack("question", "Say what a person must decide, as the reason.")
    if to is State.CLOSED and not reason:
        yield Lack("reason", "Say why it is closed, as the reason.")


def _loosening(item: Item, step: Step, fields: dict[str, Any]) -> Lacks:
    if step.actor.is_person:
        return
    looseness = get_args(Authority).index
    if looseness(fields.get("merge_authority", item.merge_authority)) > looseness(
        item.merge_authority
    ):
        yield Lack("merge_authority", "Only a person can loosen it, on the board's page.")
    if item.needs_plan and not fields.get("needs_plan", True):
        yield Lack("plan_approved", "Only a person can drop needs_plan, on the board's page.")


def _fitting(item: Item, step: Step, state: State) -> State:
    if state not in ACTIVE:
        return state
    if any(guards.plan_approved(item, step)):
        return State.PLAN_REVIEW
    if state is State.PLAN_REVIEW or any(guards.review_requested(item, step)):
        return State.EXECUTING
    if state is State.MERGING and any(guards.entering(state, item, step)):
        return State.IN_REVIEW
    return state


def _nudged(item: Item, step: Step) -> Item:
    """A person who moves an item to where it is lets their runner go on with it, now."""
    waits_for_runner = item.state is State.READY or item.run is not None
    if not (step.actor.is_person and waits_for_runner):
        return item
    if item.run and item.run.runner.owner != step.actor.owner:
        return item
    return log(
        item.running(not_before=0, urged=True).but(started_by=step.actor.owner), step, "started"
    )


def _with_words_of(item: Item, step: Step) -> Item:
    """A worker does what an item's text says, so a runner's owner must have seen all of it."""
    actor = step.actor
    trusted = actor.by_runner or (actor.is_person and actor.owner == item.started_by)
    return item if trusted else item.but(started_by=None)


def _without_holder(item: Item, step: Step) -> Item:
    displaced = item.displaced
    if item.holder and item.holder != step.actor.key:
        displaced = (*displaced, Displacement(session=item.holder, by=step.actor))[-MAX_DISPLACED:]
    return item.but(holder=None, run=None, displaced=displaced)

"""An item, as callers get it. Each view is small enough for an agent's context."""

from board.alerts import Alert
from board.fields import one_line
from board.items import guards, jobs, reviews
from board.items.guards import StepContext
from board.items.model import ACTIVE, HistoryEntry, Item, ItemState
from board.items.steps import NEXT_STATE

EXCERPT = 500

Json = dict[str, object]

_FIELDS = {
    *("id", "owner", "repo", "title", "priority", "depends_on", "needs_plan", "merge_authority"),
    *("state", "state_since", "version", "created_at", "updated_at", "started_by"),
}


def card(item: Item, blocked_by: tuple[int, ...]) -> Json:
    """Return the fields that every answer about an item has."""
    run = item.run
    return {
        **item.model_dump(include=_FIELDS),
        "blocked_by": blocked_by,
        "holder": item.holder and item.holder._asdict(),
        "round": item.round,
        "plan": item.plan and item.plan.number,
        "tip": item.tip and item.tip.sha,
        "waiting_for": waiting_for(item),
        "run": run
        and {"runner": run.runner._asdict(), **run.model_dump(include={"job", "delay", "denied"})},
    }


def next_step(item: Item, context: StepContext) -> Json | None:
    """Return the state that comes next, and all that stands in the way."""
    state = NEXT_STATE.get(item.state)
    if state is ItemState.PLAN_REVIEW and not item.needs_plan:
        state = ItemState.EXECUTING
    return (
        {"state": state, "guards": list(guards.entering(state, item, context))} if state else None
    )


def entry(entry: HistoryEntry, body: str) -> Json:
    by = entry.by.model_dump(include={"owner", "is_person", "session_id"})
    return {**entry.model_dump(exclude_none=True), "by": by, "body": body}


def waiting_for(item: Item) -> str | None:
    """Say what a person must do before the item can go on, if anything."""
    if item.question:
        return f"an answer: {_brief(item.question)}"
    if item.state not in ACTIVE:
        return None
    if item.run and item.started_by is None:
        return "your go-ahead: someone else changed what the worker is told"
    if item.run and item.run.needs_person:
        return f"your help: {_brief(item.run.delay or '')}"
    if item.state is ItemState.PLAN_REVIEW:
        return "plan approval" if item.plan and not reviews.of_plan(item).objections else None
    return "approval" if item.state is ItemState.IN_REVIEW and _needs_a_person(item) else None


def alert(item: Item) -> Alert | None:
    if not (reason := waiting_for(item)):
        return None
    return Alert(
        id=item.claim,
        owner=responsible(item),
        repo=item.repo_name,
        repo_id=item.repo,
        title=f"#{item.id} {item.title}",
        waiting_for=reason,
        since=item.state_since,
        link=f"?view=items&item={item.id}",
    )


def responsible(item: Item) -> str:
    return item.holder.owner if item.holder else item.owner


def _needs_a_person(item: Item) -> bool:
    context = StepContext(item.artifacts[-1].by, 0)
    if not any(guards.entering(ItemState.MERGING, item, context)):
        return False
    return jobs.is_reviewed(item) if item.run else item.merge_authority == "needs_approval"


def _brief(text: str) -> str:
    line = one_line(text)
    return line if len(line) <= 200 else f"{line[:199]}…"

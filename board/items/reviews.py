"""What the reviews of a plan or a commit add up to."""

from typing import NamedTuple

from board.items.model import Actor, Entry, Item, same_sha


class Judgement(NamedTuple):
    approvals: list[Entry]
    objections: list[Entry]

    @property
    def is_approved(self) -> bool:
        return bool(self.approvals) and not self.objections


def of_plan(item: Item) -> Judgement:
    plan = item.plan
    return _judge([entry for entry in item.artifacts if plan and entry.plan == plan.number], 0)


def of_tip(item: Item) -> Judgement:
    """An objection outlasts its round, or recording the same commit again would shake it off."""
    tip = item.tip
    if tip is None:
        return Judgement([], [])
    reviews = [
        entry
        for entry in item.artifacts
        if entry.kind == "code_review" and same_sha(entry.sha, tip.sha)
    ]
    approvals, objections = _judge(reviews, item.round)
    return Judgement([a for a in approvals if not is_author(item, tip, a.by)], objections)


def is_author(item: Item, work: Entry, actor: Actor) -> bool:
    """Everyone who ever recorded a commit is its author."""
    copies = [e for e in item.artifacts if e.kind == "commit" and same_sha(e.sha, work.sha)]
    return any(actor.is_part_of(entry.by) for entry in (work, *copies))


def _judge(reviews: list[Entry], since_round: int) -> Judgement:
    latest = {(entry.by.owner, entry.by.session_id): entry for entry in reviews}.values()
    approvals = [e for e in latest if e.verdict == "approve" and e.round >= since_round]
    overruled_at = max((entry.number for entry in approvals if entry.by.is_person), default=0)
    objections = [
        entry
        for entry in latest
        if entry.verdict == "changes" and (entry.by.is_person or entry.number > overruled_at)
    ]
    return Judgement(approvals, objections)

"""What the reviews of a plan or a commit add up to."""

from typing import NamedTuple

from board.items.model import Actor, HistoryEntry, Item, same_sha


class ReviewSummary(NamedTuple):
    """The reviews of one plan or commit that still count."""

    approvals: list[HistoryEntry]
    objections: list[HistoryEntry]

    @property
    def is_approved(self) -> bool:
        return bool(self.approvals) and not self.objections


def of_plan(item: Item) -> ReviewSummary:
    """Sum up the reviews of the item's newest plan."""
    plan = item.plan
    return _summarise([entry for entry in item.artifacts if plan and entry.plan == plan.number], 0)


def of_tip(item: Item) -> ReviewSummary:
    """Sum up the reviews of the item's newest commit.

    An objection outlasts its round, or recording the same commit again would shake it off.
    """
    tip = item.tip
    if tip is None:
        return ReviewSummary([], [])
    reviews = [
        entry
        for entry in item.artifacts
        if entry.kind == "code_review" and same_sha(entry.sha, tip.sha)
    ]
    approvals, objections = _summarise(reviews, item.round)
    return ReviewSummary([a for a in approvals if not is_author(item, tip, a.by)], objections)


def is_author(item: Item, work: HistoryEntry, actor: Actor) -> bool:
    """Return whether the actor made this work. All who ever recorded a commit made it."""
    copies = [e for e in item.artifacts if e.kind == "commit" and same_sha(e.sha, work.sha)]
    return any(actor.is_part_of(entry.by) for entry in (work, *copies))


def _summarise(reviews: list[HistoryEntry], since_round: int) -> ReviewSummary:
    latest = {(entry.by.owner, entry.by.session_id): entry for entry in reviews}.values()
    approvals = [e for e in latest if e.verdict == "approve" and e.round >= since_round]
    overruled_at = max((entry.number for entry in approvals if entry.by.is_person), default=0)
    objections = [
        entry
        for entry in latest
        if entry.verdict == "changes" and (entry.by.is_person or entry.number > overruled_at)
    ]
    return ReviewSummary(approvals, objections)

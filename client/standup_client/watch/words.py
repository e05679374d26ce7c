"""A row in one line of text."""

from __future__ import annotations

from standup_client.api.rows import Row
from standup_client.base.text import age, plain, short_id


def describe(row: Row, now: float, you: bool = False, team: bool = False) -> str:
    state = row.state if row.type in ("agent", row.state) else f"{row.type}, {row.state}"
    if row.waiting_for:
        state += f" ({row.waiting_for})"
    place = row.branch_and_pull_request
    name_has_place = row.view.named_by == "branch" and row.active_pr is None
    cells = [
        short_id(row.session_id) + (" (you)" if you else ""),
        f"{state} {age(now - row.state_since)}",
        row.owner if team else "",
        f"{row.agent}@{row.machine}" if row.agent else row.machine,
        "" if name_has_place else place,
        plain(row.name or row.goal, 200),
    ]
    return "  ".join(filter(None, cells))

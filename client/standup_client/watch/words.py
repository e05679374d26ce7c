"""A row in one line of text."""

from __future__ import annotations

from standup_client.api.rows import Row
from standup_client.base.text import age, plain, short_id


def describe(row: Row, now: float, you: bool = False, team: bool = False) -> str:
    state = row.state if row.type in ("agent", row.state) else f"{row.type}, {row.state}"
    if row.waiting_for:
        state += f" ({row.waiting_for})"
    cells = [
        short_id(row.session_id) + (" (you)" if you else ""),
        f"{state} {age(now - row.state_since)}",
        row.owner if team else "",
        f"{row.agent}@{row.machine}" if row.agent else row.machine,
        f"{row.branch} {row.pull_request}".strip(),
        plain(row.topic, 200),
    ]
    return "  ".join(filter(None, cells))

"""The board for a pipe: a line per change."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable

from standup_client.api.feed import Alert, StreamEvent
from standup_client.api.records import without
from standup_client.api.replica import Replica
from standup_client.api.rows import Row
from standup_client.base.text import short_id
from standup_client.watch.words import describe

# A heartbeat changes these and nothing else.
_HEARTBEAT = ("registered_at", "active_at")


def print_changes(events: Iterable[StreamEvent], as_json: bool) -> None:
    replica = Replica()
    for event in events:
        was_live, alerts = replica.live, dict(replica.alerts)
        changes = replica.apply(event)
        if replica.live != was_live:
            status = "live" if replica.live else "reconnecting"
            _print(json.dumps({"event": status}) if as_json else _stamped(status))
        for alert in replica.alerts.values():
            if alert != alerts.get(alert.id):
                _print(_alert_line(alert, as_json))
        if as_json:
            for gone in alerts.keys() - replica.alerts.keys():
                _print(json.dumps({"event": "alert_gone", "id": gone}))
        for before, after in changes:
            if as_json and _facts(before) != _facts(after):
                _print(_json(before, after))
            elif not as_json and _text(before, replica, 0) != _text(after, replica, 0):
                _print(_stamped(_text(after, replica, replica.now()) or _farewell(before)))


def _alert_line(alert: Alert, as_json: bool) -> str:
    if as_json:
        return json.dumps({"event": "alert", **alert._asdict()})
    return _stamped(f"{alert.repo}  needs_you ({alert.waiting_for})  {alert.title}")


def _facts(row: Row | None) -> object:
    return row and without(row.raw, _HEARTBEAT)


def _json(before: Row | None, after: Row | None) -> str:
    if after:
        return json.dumps({"event": "session", **without(after.raw)})
    assert before is not None
    return json.dumps({"event": "gone", "owner": before.owner, "session_id": before.session_id})


def _text(row: Row | None, replica: Replica, now: float) -> str:
    if row is None:
        return ""
    details = [
        row.current_step,
        row.activity,
        *(f"claims {item}" for item in row.claims),
        *(f"↳ {subagent.label}" for subagent in row.subagents),
        *(f"overlaps {short_id(overlap.session_id)}" for overlap in row.overlaps),
    ]
    return " · ".join(
        filter(None, [f"{row.repo}  {describe(row, now, team=replica.team)}", *details])
    )


def _farewell(row: Row | None) -> str:
    return f"{row.repo}  {short_id(row.session_id)}  gone" if row else ""


def _stamped(text: str) -> str:
    return f"{time.strftime('%H:%M:%S')}  {text}"


def _print(line: str) -> None:
    print(line, flush=True)

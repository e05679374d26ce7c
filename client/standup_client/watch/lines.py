"""The board for a pipe: a line per change."""

from __future__ import annotations

import json
import time
from collections.abc import Iterable

from standup_client.api.feed import Model, News
from standup_client.api.rows import Row
from standup_client.base.text import short_id
from standup_client.watch.words import describe

# A heartbeat changes these and nothing else.
_HEARTBEAT = ("registered_at", "active_at")


def print_changes(news: Iterable[News], as_json: bool) -> None:
    model = Model()
    for event, data in news:
        was_live, alerts = model.live, dict(model.alerts)
        changes = model.apply(event, data)
        if model.live != was_live:
            status = "live" if model.live else "reconnecting"
            _print(json.dumps({"event": status}) if as_json else _stamped(status))
        for name, alert in model.alerts.items():
            if alert != alerts.get(name):
                text = _stamped(f"{alert.repo}  needs_you ({alert.waiting_for})  {alert.title}")
                _print(
                    json.dumps({"event": "alert", "id": name, **alert._asdict()})
                    if as_json
                    else text
                )
        for name in alerts.keys() - model.alerts.keys() if as_json else ():
            _print(json.dumps({"event": "alert_gone", "id": name}))
        for before, after in changes:
            if as_json and _facts(before) != _facts(after):
                _print(_json(before, after))
            elif not as_json and _text(before, model, 0) != _text(after, model, 0):
                _print(_stamped(_text(after, model, model.now()) or _farewell(before)))


def _facts(row: Row | None) -> object:
    return row and {name: value for name, value in row.fields.raw.items() if name not in _HEARTBEAT}


def _json(before: Row | None, after: Row | None) -> str:
    if after:
        return json.dumps({"event": "session", **after.fields.raw})
    assert before is not None
    return json.dumps({"event": "gone", "owner": before.owner, "session_id": before.session_id})


def _text(row: Row | None, model: Model, now: float) -> str:
    if row is None:
        return ""
    details = [
        row.step,
        row.activity,
        *(f"claims {item}" for item in row.claims),
        *(f"↳ {label}" for label in row.subagents),
        *(f"overlaps {short_id(overlap.key[1])}" for overlap in row.overlaps),
    ]
    return " · ".join(
        filter(None, [f"{row.repo}  {describe(row, now, team=model.team)}", *details])
    )


def _farewell(row: Row | None) -> str:
    return f"{row.repo}  {short_id(row.session_id)}  gone" if row else ""


def _stamped(text: str) -> str:
    return f"{time.strftime('%H:%M:%S')}  {text}"


def _print(line: str) -> None:
    print(line, flush=True)

"""Copilot's log of a session, `events.jsonl`, which has a record a line."""

from __future__ import annotations

import os
import re
from collections.abc import Container

from standup_client.agents.events import Kind
from standup_client.base.loose import Fields

_TYPE = re.compile(rb'\{"type":"([\w.]+)"')


def path_of(folder: str, session_id: str) -> str:
    return os.path.join(folder, "session-state", session_id, "events.jsonl")


def session_of(path: str) -> str:
    return os.path.basename(os.path.dirname(path))


def is_worth_parsing(line: bytes, types: Container[str]) -> bool:
    """False if the line's first bytes show another type. Most of a log is of no use here."""
    found = _TYPE.match(line)
    return found is None or found[1].decode() in types


def failure(error: Fields) -> tuple[Kind, str]:
    """How a `session.error` ends the turn, in our own words."""
    category = error.text("errorType")
    # Only a plan's limits have a code such as `user_weekly_rate_limited`.
    is_plans = category == "rate_limit" and error.text("errorCode").startswith("user_")
    if is_plans or category == "quota":
        return Kind.LIMIT, "usage limit"
    detail = {"rate_limit": ": rate limit", "authentication": ": sign-in"}.get(category, "")
    return Kind.FAIL, f"API error{detail}"

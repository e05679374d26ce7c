"""What Claude Code's messages mean, whether a hook or a transcript brings them."""

from __future__ import annotations

import re

from standup_client.agents.events import AgentEvent, Kind

_FAILURES = {"authentication_failed": "sign-in", "billing_error": "billing"}
_HARNESS = re.compile(
    r"\s*<(?:task-notification|system-reminder|local-command-\w+|bash-std\w+|teammate-message"
    r"|cross-session-message)\b"
)
_EDITOR_CONTEXT = re.compile(r"\A(?:\s*<(ide_\w+)>.*?</\1>)+", re.DOTALL)


def typed_prompt(prompt: str) -> str | None:
    """What a person typed, or None where the harness is speaking."""
    return None if _HARNESS.match(prompt) else _EDITOR_CONTEXT.sub("", prompt)


def failure(event: AgentEvent, error: str) -> AgentEvent:
    """The event, as the end of a turn by this error of the API."""
    if event.agent_id:
        return event._replace(kind=Kind.SUBAGENT_STOP)  # It gets no stop of its own.
    if error == "rate_limit":
        return event._replace(kind=Kind.LIMIT, text="usage limit")
    detail = f": {_FAILURES[error]}" if error in _FAILURES else ""
    return event._replace(kind=Kind.FAIL, text=f"API error{detail}")

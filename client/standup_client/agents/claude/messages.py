"""What Claude Code's messages mean, whether a hook or a transcript brings them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from standup_client.agents.events import AgentEvent, Kind
from standup_client.base.loose import Fields

THROTTLED = "API error: rate limit"

_FAILURES = {"authentication_failed": "sign-in", "billing_error": "billing"}
_HARNESS = re.compile(
    r"\s*<(?:task-notification|system-reminder|local-command-\w+|bash-std\w+|teammate-message"
    r"|cross-session-message)\b|Another Claude session sent a message\b.*:\n"
)
# A plan's limit and a passing 429 are both a `rate_limit`. Only the latter is put in these words.
_NO_PLAN_LIMIT = re.compile(r"API Error: (?:Request rejected \(429\)|.*\(not your usage limit\))")
_NOTIFICATION = re.compile(
    r"<task-notification>\s*(?:<task-id>([^<]+)</task-id>\s*)?"
    r"(?:<tool-use-id>([^<]+)</tool-use-id>\s*)?(?:<[\w-]+>[^<]*</[\w-]+>\s*)*?<status>(\w+)"
)
_TEAMMATE_MESSAGE = re.compile(r'<teammate-message teammate_id="([^"]+)".*\n(.*)')
# What `/branch` adds to the first prompt, to make a name that nobody chose.
_BRANCH_TITLE = re.compile(r".* \((?:Branch|Fork)(?: \d+)?\)")
_EDITOR_CONTEXT = re.compile(r"\A(?:\s*<(ide_\w+)>.*?</\1>)+", re.DOTALL)


class Report(NamedTuple):
    """Word that something in the background has ended. It may name its task, its call or both."""

    task: str
    call: str
    ok: bool


def typed_prompt(prompt: str) -> str | None:
    """What a person typed, or None where the harness is speaking."""
    return None if _HARNESS.match(prompt) else _EDITOR_CONTEXT.sub("", prompt)


def reports_in(text: str) -> Iterator[Report]:
    """The reports in a message of the harness. A teammate reports by falling idle."""
    for task, call, status in _NOTIFICATION.findall(text):
        yield Report(task, call, status == "completed")
    for name, first_line in _TEAMMATE_MESSAGE.findall(text):
        message = Fields.parse(first_line.encode(errors="replace"))
        if message.text("type") == "idle_notification":
            yield Report(name, "", message.text("idleReason") not in ("failed", "interrupted"))


def chosen_title(title: str) -> str:
    """A session's name if a person chose it, or else an empty string."""
    return "" if _BRANCH_TITLE.fullmatch(title) else title


def is_throttle(error: str, explanation: str) -> bool:
    """Whether an error of the API is a 429 that is known to be no plan's limit."""
    return error == "rate_limit" and _NO_PLAN_LIMIT.match(explanation) is not None


def failure(event: AgentEvent, error: str, explanation: str) -> AgentEvent:
    """The event, as the end of a turn by this error of the API, which the user saw explained."""
    if event.agent_id:
        return event._replace(kind=Kind.SUBAGENT_STOP)  # It gets no stop of its own.
    if is_throttle(error, explanation):
        return event._replace(kind=Kind.FAIL, text=THROTTLED)
    if error == "rate_limit":
        return event._replace(kind=Kind.LIMIT, text="usage limit")
    detail = f": {_FAILURES[error]}" if error in _FAILURES else ""
    return event._replace(kind=Kind.FAIL, text=f"API error{detail}")

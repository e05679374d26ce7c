"""What a timeline is made of."""

from __future__ import annotations

import zlib
from typing import NamedTuple

# The board keeps no more of one session, so no more are made.
MAX_ENTRIES = 5000

MAIN = ""
# Stands for an agent's id, for a file of the session's own side calls to its model.
SIDE_CALLS = "(side calls)"
READ, EDIT, RUN, SEARCH = "read", "edit", "run", "search"


class Entry(NamedTuple):
    """One event. Its id comes from its source, so reading a line again duplicates nothing."""

    id: str
    kind: str
    at: float
    agent: str
    # A whole prompt, reply or order, and how many words a reply has.
    text: str | None = None
    words: int | None = None
    # The first line of a prompt.
    headline: str | None = None
    # What a subagent was asked to do, in a few words.
    label: str | None = None
    # Why a turn ended badly, in our own words.
    problem: str | None = None
    call: str | None = None
    tool: str | None = None
    action: str | None = None
    path: str | None = None
    beat: str | None = None
    step: int | None = None
    ok: bool | None = None
    seconds: float | None = None
    tokens: dict[str, int] | None = None
    # What a `launch` says that its call's subagent goes by, and so whom a `report` is from.
    handle: str | None = None


class Agent(NamedTuple):
    id: str
    parent: str = MAIN
    call: str | None = None
    label: str | None = None
    type: str | None = None
    background: bool = False
    tokens: dict[str, int] | None = None


def as_id(text: str) -> str:
    """Another program's id, in a form that the board is sure to take."""
    if len(text) <= 100 and text.isascii() and text.isprintable():
        return text
    return f"#{zlib.crc32(text.encode(errors='backslashreplace')):x}"


def of_kind(stub: Entry, kind: str) -> Entry:
    """An entry of this kind, from a stub that has a record's id, time and agent."""
    return stub._replace(id=f"{kind}:{stub.id}", kind=kind)

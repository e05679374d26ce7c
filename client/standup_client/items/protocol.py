"""What the client reads of the board's answers about items. It mirrors `board/items/views.py`."""

from __future__ import annotations

from typing import NamedTuple


class Holder(NamedTuple):
    session_id: str


class Card(NamedTuple):
    """An item, as a list shows it. Every answer about an item has these fields."""

    id: int
    repo: str
    title: str
    state: str
    priority: str
    # Those of its dependencies that are not done.
    blocked_by: list[int]
    holder: Holder | None = None
    # What a person must do before it can go on.
    waiting_for: str = ""


class CardPage(NamedTuple):
    # Each is a `Card`.
    items: list[object]
    cursor: str = ""


class FailedGuard(NamedTuple):
    name: str
    remedy: str


class NextStep(NamedTuple):
    state: str
    guards: list[FailedGuard]


class Details(NamedTuple):
    """What an answer about one item has beside its card."""

    merge_authority: str
    needs_plan: bool
    depends_on: list[int]
    body: str = ""
    # Its newest commit.
    tip: str = ""
    # The person whose runner may work on it.
    started_by: str = ""
    next: NextStep | None = None


class Author(NamedTuple):
    owner: str
    is_person: bool
    session_id: str = ""


class Entry(NamedTuple):
    """A line of an item's history."""

    number: int
    at: float
    kind: str
    by: Author
    # The length of the whole text, of which `body` may be only the start.
    size: int
    body: str
    state: str = ""
    verdict: str = ""
    sha: str = ""

    @property
    def is_cut(self) -> bool:
        return self.size > len(self.body)


class HistoryPage(NamedTuple):
    # Each is an `Entry`, and the oldest comes first.
    history: list[object]


class Refusal(NamedTuple):
    guards: tuple[FailedGuard, ...] = ()


class InputSchema(NamedTuple):
    properties: dict[str, object]
    required: list[str]


class Tool(NamedTuple):
    """An operation, as MCP describes a tool."""

    name: str
    description: str
    inputSchema: dict[str, object]
    annotations: object


class Catalogue(NamedTuple):
    """The answer to `GET /ops`."""

    instructions: str
    tools: list[Tool]

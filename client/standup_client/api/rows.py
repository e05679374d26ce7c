"""The board's rows. The board names, groups, orders and counts them, and views only draw."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from standup_client.api.board import Board, with_repo
from standup_client.api.records import read
from standup_client.base.errors import Away
from standup_client.base.text import short_id
from standup_client.base.typed import Line

Key = tuple[str, str]

# A board of this release does not say which release it is.
FIRST_RELEASE = "0.1.0"


class PullRequest(NamedTuple):
    number: int


class Subagent(NamedTuple):
    label: Line


class Overlap(NamedTuple):
    owner: Line
    session_id: Line
    files: tuple[Line, ...] = ()
    file_count: int = 0
    same_worktree: bool = False

    @property
    def key(self) -> Key:
        return self.owner, self.session_id


class Handoff(NamedTuple):
    """Where parked work is. A count is None where git could not tell."""

    reason: Line = ""
    path: str = ""
    dirty: int | None = None
    unpushed: int | None = None
    resets_at: float = 0
    ref: str = ""
    commit: str = ""
    left_behind: tuple[Line, ...] = ()
    left_behind_count: int = 0
    outdated: bool = False


class Group(NamedTuple):
    id: str = ""
    # `repo`, `parked` or `other`.
    kind: str = "other"
    title: Line = "Sessions"
    aside: Line = ""


class View(NamedTuple):
    """Where and how to draw a row."""

    group: Group = Group()
    order: str = ""
    needs_you: bool = False
    named_by: str = ""
    words: str = ""


class Files(NamedTuple):
    files: tuple[str, ...] = ()


class Row(NamedTuple):
    owner: Line
    session_id: Line
    name: Line = ""
    machine: Line = ""
    repo: Line = ""
    repo_id: Line = ""
    type: Line = ""
    agent: Line = ""
    state: Line = ""
    state_since: float = 0
    waiting_for: Line = ""
    dormant: bool = False
    goal: Line = ""
    current_step: Line = ""
    narrative_updated_at: float = 0
    activity: Line = ""
    active_branch: Line = ""
    active_pr: PullRequest | None = None
    parent_session_id: Line = ""
    claims: tuple[Line, ...] = ()
    subagents: tuple[Subagent, ...] = ()
    overlaps: tuple[Overlap, ...] = ()
    handoff: Handoff = Handoff()
    view: View = View()
    raw: object = None

    @property
    def key(self) -> Key:
        return self.owner, self.session_id

    @property
    def parent(self) -> Key:
        return self.owner, self.parent_session_id

    @property
    def handle(self) -> str:
        """What a person types to name it."""
        return short_id(self.session_id.removeprefix("parked:"))

    @property
    def files(self) -> tuple[str, ...]:
        """They are read on demand, because they are many and only a filter needs them."""
        return read(Files, self.raw).files

    @property
    def branch_and_pull_request(self) -> str:
        number = f"#{self.active_pr.number}" if self.active_pr else ""
        return f"{self.active_branch} {number}".strip()

    @property
    def parked_because(self) -> str:
        reason, resets_at = self.handoff.reason or "parked", self.handoff.resets_at
        if 0 < resets_at < 1e11:
            return f"{reason}, resets {time.strftime('%a %H:%M', time.localtime(resets_at))}"
        return reason


class Listing(NamedTuple):
    """The part of a snapshot that a verb needs."""

    now: float = 0
    owner: Line = ""
    version: Line = FIRST_RELEASE
    sessions: list[object] | None = None


def fetch_rows(
    board: Board, repo: str | None, for_agent: bool = False
) -> tuple[Listing, list[Row]]:
    """With `for_agent`, the board leaves out titles and prompts, as it does for a teammate."""
    path = with_repo("/snapshot", repo)
    if for_agent:
        path += "&for=agent" if repo else "?for=agent"
    listing = read(Listing, board.call("GET", path))
    if listing.sessions is None:
        raise Away(f'{board.url} does not answer as a board does; run "standup doctor"')
    return listing, [read(Row, row) for row in listing.sessions]


def matching(rows: list[Row], prefix: str) -> list[Row]:
    """The rows that an id names, whole or as views print it, or else those that start with it."""
    prefix = prefix.removeprefix("parked:")
    ids = [(row.session_id.removeprefix("parked:"), row) for row in rows]
    exact = [row for whole, row in ids if prefix in (whole, row.handle)]
    return exact or [row for whole, row in ids if whole.startswith(prefix)]


def in_order(rows: Iterable[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: row.view.order)


def grouped(rows: Iterable[Row]) -> Iterator[tuple[Group, list[tuple[Row, int]]]]:
    """The board's groups. Each row comes with how many of its ancestors are listed above it."""
    for _, members in groupby(in_order(rows), key=lambda row: row.view.group.id):
        depths: dict[Key, int] = {}
        entries = []
        for row in members:
            depths[row.key] = depths.get(row.parent, -1) + 1
            entries.append((row, depths[row.key]))
        yield entries[0][0].view.group, entries

"""Timelines, as the board serves them."""

from __future__ import annotations

from typing import NamedTuple

from standup_client.api.board import Board, session_path
from standup_client.api.records import read

PAGE_SIZE = 5000
PAGE_TIMEOUT = 15


class Tokens(NamedTuple):
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


class TimelineEvent(NamedTuple):
    """Its texts may have several lines, so whoever shows them makes each line plain."""

    id: str
    kind: str
    at: float
    agent: str = ""
    text: str = ""
    words: int = 0
    label: str = ""
    tool: str = ""
    path: str = ""
    beat: str = ""
    step: int = 0
    ok: bool = True
    seconds: float = 0
    tokens: Tokens = Tokens()
    raw: object = None


class TimelineAgent(NamedTuple):
    id: str = ""
    parent: str = ""
    label: str = ""
    type: str = ""
    tokens: Tokens | None = None
    raw: object = None


class TimelinePage(NamedTuple):
    """Some of a timeline's events and agents, and all that is known of the timeline itself."""

    session_id: str = ""
    name: str = ""
    repo: str = ""
    state: str = ""
    share: str = ""
    loading: bool = False
    damaged: int = 0
    tokens: Tokens | None = None
    epoch: str = ""
    next: int = 0
    more: bool = False
    agents: tuple[object, ...] = ()
    events: tuple[object, ...] = ()
    raw: object = None

    def read_agents(self) -> list[TimelineAgent]:
        return [read(TimelineAgent, agent) for agent in self.agents]

    def read_events(self) -> list[TimelineEvent]:
        return [read(TimelineEvent, event) for event in self.events]


class TimelineList(NamedTuple):
    timelines: tuple[TimelinePage, ...] = ()


def fetch_ids(board: Board) -> list[str]:
    """The sessions that have a timeline, with the latest first."""
    listed = read(TimelineList, board.call("GET", "/timelines"))
    return [timeline.session_id for timeline in listed.timelines]


def fetch_page(board: Board, session_id: str, after: int) -> TimelinePage:
    path = f"{session_path(session_id, 'timeline')}?after={after}&limit={PAGE_SIZE}"
    return read(TimelinePage, board.call("GET", path, timeout=PAGE_TIMEOUT))

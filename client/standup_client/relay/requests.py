"""What a verb can ask of the relay, and what it is answered. A request's name is its verb."""

from __future__ import annotations

from typing import NamedTuple

from standup_client.base.typed import Line


class Status(NamedTuple):
    """Answered by a `RelayStatus`."""


class Stop(NamedTuple):
    """Answered by a `RelayStatus`, before the relay leaves."""


class Follow(NamedTuple):
    """Shows sessions that have no hooks on this board, for a few seconds more."""

    board: str
    # Each agent's own folder.
    folders: dict[str, str]
    # STANDUP_SHARE in the environment of whoever asks.
    share: str = ""


class Moved(NamedTuple):
    """A verb was run in this worktree, which says more than the folder that hooks report."""

    session_id: str
    path: str


class Written(NamedTuple):
    """Asks which files the session's tools wrote in this worktree. Answered by `Paths`."""

    session_id: str
    root: str


class Enqueue(NamedTuple):
    """A verb's post, for the relay to deliver once the board is there. Answered by `Backlog`."""

    session_id: str
    root: str
    route: str
    body: dict[str, object]
    # It parks the session, and a snapshot is to be pushed once the board has taken it.
    carries: bool = False


class Backlog(NamedTuple):
    """How many posts wait for the board. A later one must not overtake them."""

    posts: int = 0
    is_full: bool = False


class Paths(NamedTuple):
    paths: tuple[str, ...] = ()


class SessionStatus(NamedTuple):
    session_id: str
    agent: Line
    pid: int
    state: Line


class RelayStatus(NamedTuple):
    pid: int
    version: Line
    board: str = ""
    board_version: Line = ""
    problem: Line | None = None
    log: Line = ""
    following: bool = False
    unsent: int = 0
    # The one that was last active comes first.
    sessions: tuple[SessionStatus, ...] = ()

"""What a verb can ask of the relay, and what it is answered. A request's name is its verb."""

from __future__ import annotations

from typing import NamedTuple

from standup_client.base.typed import Line
from standup_client.git.snapshot import Snapshot
from standup_client.sharing import Consent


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


class Sharing(NamedTuple):
    """Asks where the session's level is looked up. Answered by `Consents`."""

    session_id: str


class Enqueue(NamedTuple):
    """A verb's post, for the relay to deliver once the board is there. Answered by `Backlog`."""

    session_id: str
    root: str
    route: str
    body: dict[str, object]
    # The git folder of the repo that `root` is in, which outlasts a worktree.
    repo: str = ""
    # It parks the session, and this is to be pushed once the board has taken it.
    snapshot: Snapshot | None = None


class Backlog(NamedTuple):
    """How many posts wait for the board. A later one must not overtake them."""

    posts: int = 0
    is_full: bool = False


class Consents(NamedTuple):
    """One for a session that the relay knows, and none for any other."""

    consents: tuple[Consent, ...] = ()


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

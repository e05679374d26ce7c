"""A session, as the board remembers it."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated, NamedTuple, Protocol

from pydantic import Field

from board.fields import Count, Id, Many, Name, Seconds, Text, Value, WebUrl

AGENT, DONE, PARKED = "agent", "done", "parked"
UNLABELLED = "subagent"


class SessionState(StrEnum):
    """In the order in which they deserve attention."""

    NEEDS_YOU = "needs_you"
    YOUR_TURN = "your_turn"
    WORKING = "working"
    WAITING = "waiting"
    IDLE = "idle"
    OFFLINE = "offline"
    PARKED = "parked"
    DONE = "done"


class Key(NamedTuple):
    owner: str
    session_id: str

    @property
    def parked(self) -> "Key":
        return Key(self.owner, f"parked:{self.session_id}")


class PullRequest(Value):
    number: Count
    title: Text | None = None
    state: Text | None = None
    url: WebUrl | None = None


class Worktree(Value):
    path: Text
    branch: Text | None = None
    pr: PullRequest | None = None


class Subagent(Value):
    agent_id: Id
    label: Text
    started_at: Seconds


class Tokens(Value):
    input: Count = 0
    output: Count = 0
    cache_read: Count = 0
    cache_write: Count = 0


class Handoff(Value):
    """Where parked work is. `ref` and `commit` name a snapshot that was pushed to the remote."""

    session_id: Id | None = None
    reason: Text | None = None
    path: Text | None = None
    dirty: Count | None = None
    unpushed: Count | None = None
    upstream: bool | Text | None = None
    resets_at: Seconds | None = None
    ref: Text | None = None
    commit: Text | None = None
    # Of the files that the snapshot lacks: the first few, and how many there are.
    left_behind: Annotated[Many[Text], Field(max_length=10)] = ()
    left_behind_count: Count = 0
    # The session was parked again after the snapshot was made.
    outdated: bool = False


class Clone(Value):
    """What a clone says of itself, so that the board can follow a change of its repo's identity."""

    id: Id
    # By its machine's clock, which only puts its own sightings in order.
    changed_at: Seconds = 0
    former_ids: Annotated[Many[Name], Field(max_length=10)] = ()
    # Digests of the identities of its remotes, other than the one that names the repo.
    other_remotes: Annotated[Many[Id], Field(max_length=20)] = ()
    has_origin: bool = False
    # Why its repo's identity cannot be told.
    doubt: Text | None = None


class Claim(Value):
    """It names its repo, because the session that holds it may move to another."""

    item: Name
    repo: str
    repo_id: str | None
    from_step: bool = False


class LostClaim(Value):
    """A claim that lapsed while its holder was away, or that met another as two repos joined."""

    item: str
    to: Key
    at: float
    was_offline: bool = True


class Takeover(Value):
    by: Key | None
    at: float


class Session(NamedTuple):
    owner: str
    session_id: str
    machine: str
    repo: str
    started_at: float
    registered_at: float
    active_at: float
    state_since: float
    repo_id: str | None = None
    type: str = AGENT
    agent: str | None = None
    state: SessionState = SessionState.WORKING
    waiting_for: str | None = None
    goal: str | None = None
    current_step: str | None = None
    narrative_updated_at: float | None = None
    last_prompt: str | None = None
    title: str | None = None
    # What a script said that it does, and what a person has called the row.
    task: str | None = None
    given_name: str | None = None
    commit_subject: str | None = None
    activity: str | None = None
    path: str | None = None
    active_branch: str | None = None
    active_pr: PullRequest | None = None
    worktrees: tuple[Worktree, ...] = ()
    parent_session_id: str | None = None
    subagents: tuple[Subagent, ...] = ()
    claims: tuple[Claim, ...] = ()
    # Each changed path, with a digest of its content where the relay knows one.
    files: Mapping[str, str] = {}
    files_omitted: int = 0
    handoff: Handoff | None = None
    tokens: Tokens | None = None

    # The board's own bookkeeping. What viewers see is listed in `rows`.
    edited: frozenset[str] = frozenset()
    vouched_at: float | None = None
    discovered: bool = False
    # The relay that reports it, by a name that outlasts its restarts.
    relay: str | None = None
    turn: str | None = None
    losses: tuple[LostClaim, ...] = ()
    takeover: Takeover | None = None
    # Past its TTL, and kept out of sight in case its machine is only asleep.
    expired: bool = False
    clone: Clone | None = None

    @property
    def is_listed(self) -> bool:
        return not (self.takeover or self.expired)

    @property
    def key(self) -> Key:
        return Key(self.owner, self.session_id)

    @property
    def parent(self) -> Key | None:
        return Key(self.owner, self.parent_session_id) if self.parent_session_id else None


class InRepo(Protocol):
    @property
    def repo(self) -> str: ...
    @property
    def repo_id(self) -> str | None: ...


def new_session(key: Key, machine: str, repo: str, now: float) -> Session:
    return Session(*key, machine, repo, now, now, now, now)


def same_repo(a: InRepo, b: InRepo) -> bool:
    return a.repo_id == b.repo_id if a.repo_id and b.repo_id else same_name(a.repo, b.repo)


def name_of(repo_id: str) -> str:
    """`api`, for `github.com/acme/api` and for `desk:/home/ada/api/.git`."""
    return repo_id.removesuffix(".git").rstrip("/").removesuffix("/.bare").rpartition("/")[2]


def same_name(a: str, b: str) -> bool:
    """The client gives a remote's name in lower case, and a script may not."""
    return a.lower() == b.lower()


def same_worktree(a: Session, b: Session) -> bool:
    return a.path is not None and a.path == b.path and a.machine == b.machine


def are_coworkers(a: Session, b: Session) -> bool:
    if a.type != AGENT or b.type != AGENT or not same_repo(a, b):
        return False
    return a.owner != b.owner or not (
        a.session_id in (b.session_id, b.parent_session_id) or b.session_id == a.parent_session_id
    )

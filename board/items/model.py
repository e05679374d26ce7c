"""An item, as the board remembers it."""

from enum import StrEnum
from typing import Any, Literal, Self

from pydantic import Field

from board.fields import Value
from board.presence.model import Key, name_of
from board.presence.notices import quote, short_id


class ItemState(StrEnum):
    BACKLOG = "backlog"
    READY = "ready"
    PLAN_REVIEW = "plan_review"
    EXECUTING = "executing"
    IN_REVIEW = "in_review"
    MERGING = "merging"
    STUCK = "stuck"
    MERGED = "merged"
    CLOSED = "closed"


ACTIVE = frozenset(
    {ItemState.PLAN_REVIEW, ItemState.EXECUTING, ItemState.IN_REVIEW, ItemState.MERGING}
)
HELD = ACTIVE | {ItemState.STUCK}
FINISHED = frozenset({ItemState.MERGED, ItemState.CLOSED})

# Each is in order: the first to be worked on, and the strictest.
Priority = Literal["urgent", "high", "normal", "low"]
MergeAuthority = Literal["needs_approval", "agent_judgement", "pre_approved"]
ArtifactKind = Literal[
    "plan", "plan_review", "commit", "code_review", "test_run", "diff", "transcript", "merge"
]
Verdict = Literal["approve", "changes"]
Role = Literal["plan", "work", "review", "merge"]


class Record(Value):
    """A value that is stored as JSON, and changed by making a copy."""

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Actor(Record):
    """A person, or an agent. An agent that named no session is known only by its owner."""

    owner: str
    is_person: bool = False
    session_id: str | None = None
    # The sessions that it is a subagent of.
    ancestors: tuple[str, ...] = ()
    # The runner reports for it.
    by_runner: bool = False

    @property
    def key(self) -> Key | None:
        return Key(self.owner, self.session_id) if self.session_id else None

    def __str__(self) -> str:
        if self.session_id:
            return f"session {quote(short_id(self.session_id), 50)}"
        return quote(self.owner, 60) if self.is_person else f"an agent of {quote(self.owner, 60)}"

    def is_part_of(self, other: "Actor") -> bool:
        """Return whether this is the other actor, or one of its subagents."""
        same_side = (self.owner, self.is_person) == (other.owner, other.is_person)
        return same_side and other.session_id in (self.session_id, *self.ancestors)


class HistoryEntry(Record):
    """A line of an item's history. One whose kind is an `ArtifactKind` is an artifact."""

    number: int = 0
    at: float = 0
    kind: str
    by: Actor
    round: int = 1
    state: ItemState | None = None
    sha: str | None = None
    plan: int | None = None
    verdict: Verdict | None = None
    branch: str | None = None
    pr: str | None = None
    landed: str | None = None
    # The text is stored apart, so that a long diff is not read with each step.
    size: int = 0
    body: str = Field(default="", exclude=True)


class Job(Record):
    """One task that a runner is doing for an item."""

    id: str
    role: Role
    session_id: str
    started_at: float


class Run(Record):
    """A runner's hold on an item."""

    runner: Key
    job: Job | None = None
    failures: int = 0
    rounds: int = 0
    # What the worker has yet to be told, and the commit that it must go beyond.
    news: tuple[str, ...] = ()
    rejected: str | None = None
    # The base must be merged into its branch, for the worker to see what went wrong.
    behind: bool = False
    denied: tuple[str, ...] = ()
    # Why nothing is happening, and when the runner may try again.
    delay: str | None = None
    needs_person: bool = False
    not_before: float = 0
    # A person has said to try now, though the runner may be resting.
    urged: bool = False


class Displacement(Record):
    """A session that an item was taken from, and who took it."""

    session: Key
    by: Actor


class Item(Record):
    id: int
    owner: str
    repo: str
    title: str
    body: str = ""
    priority: Priority = "normal"
    depends_on: tuple[int, ...] = ()
    needs_plan: bool = False
    merge_authority: MergeAuthority = "needs_approval"
    state: ItemState = ItemState.BACKLOG
    # The number of the newest entry in its history.
    version: int = 0
    created_at: float
    updated_at: float = 0
    state_since: float = 0
    holder: Key | None = None
    displaced: tuple[Displacement, ...] = ()
    artifacts: tuple[HistoryEntry, ...] = ()
    # The commit that a review was last asked for, by its number.
    requested: int | None = None
    question: str | None = None
    returns_to: ItemState | None = None
    # The person whose runner may act on its text.
    started_by: str | None = None
    run: Run | None = None
    unsaved: tuple[HistoryEntry, ...] = Field(default=(), exclude=True)

    @property
    def repo_name(self) -> str:
        return name_of(self.repo)

    @property
    def claim(self) -> str:
        """The item's name among a session's claims."""
        return f"item #{self.id}"

    @property
    def round(self) -> int:
        return self.artifacts[-1].round if self.artifacts else 1

    @property
    def tip(self) -> HistoryEntry | None:
        """The item's newest commit."""
        return self.newest("commit")

    @property
    def plan(self) -> HistoryEntry | None:
        return self.newest("plan")

    @property
    def job(self) -> Job | None:
        return self.run.job if self.run else None

    @property
    def is_live(self) -> bool:
        """Whether the item is kept in memory, because hooks, alerts or runners may ask after it."""
        return self.state in HELD or bool(self.displaced or self.started_by)

    def newest(self, kind: ArtifactKind) -> HistoryEntry | None:
        return next((entry for entry in reversed(self.artifacts) if entry.kind == kind), None)

    def replace_run(self, **changes: Any) -> Self:
        """Return the item with these changes to its run, if it has one."""
        return self.replace(run=self.run.replace(**changes)) if self.run else self


class RepoSettings(Record):
    enforce: bool = False
    paused: bool = False


def same_sha(a: str | None, b: str | None) -> bool:
    """Return whether two shas name one commit. Either may be abbreviated."""
    return bool(a and b and (a.startswith(b) or b.startswith(a)))

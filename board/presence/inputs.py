"""What clients and relays may send."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from board.fields import Count, Id, Many, Name, Seconds, Text, Value
from board.presence.model import Clone, Handoff, PullRequest, Tokens, Worktree

MAX_FILES = 500
MAX_WORKTREES = 100
MAX_SUBAGENTS = 100
MAX_BATCH = 200
MAX_GIVEN_NAME = 200

Reported = Literal["working", "waiting", "needs_you", "your_turn"]
AgentName = Annotated[str, Field(pattern=r"^[\w.-]{1,40}$")]
Worktrees = Annotated[Many[Worktree], AfterValidator(lambda trees: trees[:MAX_WORKTREES])]


class Whereabouts(Value):
    """Enough to make a row for a session that the board has not met."""

    machine: Name | None = None
    repo: Name | None = None
    repo_id: Name | None = None
    clone: Clone | None = None
    path: Text | None = None
    active_branch: Text | None = None
    active_pr: PullRequest | None = None
    parent_session_id: Id | None = None
    # On a post that a relay has held: the turn in which it was made.
    turn: Id | None = None


class Post(Whereabouts):
    """A merge upsert: an absent key keeps its value, and null clears it."""

    session_id: Id
    type: Name | None = None
    agent: AgentName | None = None
    state: Reported | None = None
    waiting_for: Text | None = None
    goal: Text | None = None
    current_step: Text | None = None
    last_prompt: Text | None = None
    title: Text | None = None
    task: Text | None = None
    activity: Text | None = None
    worktrees: Worktrees | None = None
    files: Many[Text] | None = None
    handoff: Handoff | None = None
    tokens: Tokens | None = None


class RenameRequest(Value):
    """A name that is null or blank undoes the renaming."""

    name: Annotated[Text, Field(max_length=MAX_GIVEN_NAME)] | None


class LabelRequest(Value):
    agent_id: Id
    label: Text | None = None


class ClaimRequest(Whereabouts):
    item: Name


class ReleaseRequest(Value):
    item: Name | None = None


class ParkRequest(Whereabouts):
    handoff: Handoff = Field(default_factory=Handoff)


class SnapshotRequest(Value):
    handoff: Handoff


class TakeRequest(Whereabouts):
    """`session_id` inherits. `owner` says whose parked row, should two teammates share an id."""

    session_id: Id | None = None
    owner: Name | None = None


class RunningSubagent(Value):
    agent_id: Id
    label: Text | None = None
    type: Text | None = None
    age: Seconds = 0


class Touch(Value):
    """An agent read or changed a file, whose content now has this digest."""

    path: Text
    digest: Text = ""
    agent_id: Id | None = None
    edited: bool = False


class Question(Value):
    """Asks for notices. The relay remembers which it was told, so asking twice is harmless."""

    greet: bool = False
    touches: Annotated[Many[Touch], Field(max_length=MAX_FILES)] = ()
    told: Annotated[frozenset[str], Field(fail_fast=True)] = frozenset()


class Report(Value):
    """The whole latest state of a session. Times are ages, so that no clocks need agree."""

    session_id: Id
    # The level that it was sent at. With `off`, its repo has been taken off the board.
    share: Literal["off", "facts", "summary", "full"] = "summary"
    ended: bool = False
    crashed: bool = False
    vouched: bool = False
    discovered: bool = False
    agent: AgentName | None = None
    repo: Name | None = None
    repo_id: Name | None = None
    clone: Clone | None = None
    path: Text | None = None
    active_branch: Text | None = None
    active_pr: PullRequest | None = None
    commit_subject: Text | None = None
    worktrees: Worktrees = ()
    state: Reported = "working"
    state_age: Seconds = 0
    quiet_for: Seconds = 0
    waiting_for: Text | None = None
    activity: Text | None = None
    last_prompt: Text | None = None
    title: Text | None = None
    tokens: Tokens | None = None
    subagents: Annotated[Many[RunningSubagent], Field(max_length=MAX_SUBAGENTS)] = ()
    files: Annotated[dict[Text, Text], Field(fail_fast=True, max_length=MAX_FILES)] | None = None
    files_omitted: Count = 0
    edited: Annotated[frozenset[Text], Field(fail_fast=True, max_length=MAX_FILES)] = frozenset()
    # A mark of the latest prompt, and whether a tool has been used since.
    turn: Id | None = None
    worked: bool = False
    park: Handoff | None = None
    question: Question | None = None

    @model_validator(mode="after")
    def _placed(self) -> Self:
        if self.repo is None and not self.ended:
            raise ValueError("repo is required until the session has ended")
        return self


class Batch(Value):
    relay: Id
    seq: Count
    machine: Name
    sessions: Annotated[Many[Report], Field(max_length=MAX_BATCH)]
    # The same for each relay that picks up this one's sessions.
    home: Id | None = None
    # The first release of the relay did not tell its own.
    version: Id = "0.1.0"
    # Now and then: every session that the relay has.
    roll_call: Annotated[frozenset[Id], Field(fail_fast=True)] | None = None
    # The machine now shares no more than this, and what it shared beyond that is to be deleted.
    take_back: Literal["facts", "summary"] | None = None

"""What the relay and the board say to each other, in `POST /events`. Times travel as ages."""

from __future__ import annotations

from typing import NamedTuple

from standup_client.git.carry import Handoff
from standup_client.git.checkout import Clone
from standup_client.git.pulls import PullRequest


class Touch(NamedTuple):
    """An agent read or changed a file, whose content now has this digest."""

    path: str
    digest: str
    agent_id: str | None
    edited: bool


class Question(NamedTuple):
    """Asks for notices. `told` has the marks of those that the session has had."""

    greet: bool
    touches: list[Touch]
    told: list[str]


class RunningSubagent(NamedTuple):
    agent_id: str
    age: float
    label: str | None
    type: str | None


class Worktree(NamedTuple):
    path: str
    branch: str | None
    pr: PullRequest | None


class Report(NamedTuple):
    """The whole latest state of a session. What is None is not sent."""

    session_id: str
    share: str | None = None
    ended: bool | None = None
    crashed: bool | None = None
    vouched: bool | None = None
    discovered: bool | None = None
    agent: str | None = None
    repo: str | None = None
    repo_id: str | None = None
    clone: Clone | None = None
    path: str | None = None
    active_branch: str | None = None
    active_pr: PullRequest | None = None
    commit_subject: str | None = None
    worktrees: list[Worktree] | None = None
    state: str | None = None
    state_age: float | None = None
    quiet_for: float | None = None
    waiting_for: str | None = None
    activity: str | None = None
    last_prompt: str | None = None
    title: str | None = None
    tokens: dict[str, int] | None = None
    subagents: list[RunningSubagent] | None = None
    files: dict[str, str] | None = None
    files_omitted: int | None = None
    edited: list[str] | None = None
    turn: str | None = None
    worked: bool | None = None
    park: Handoff | None = None
    question: Question | None = None


class Batch(NamedTuple):
    # This run of the relay, and the number of the batch in it.
    relay: str
    seq: int
    # The same for each relay that picks up this one's sessions.
    home: str
    version: str
    machine: str
    # Reports, as `sharing.public` gives them.
    sessions: list[object]
    # Now and then: every session that the relay has. The board drops its others.
    roll_call: list[str] | None
    # The machine now shares no more than this, so the board deletes the rest.
    take_back: str | None


class Notice(NamedTuple):
    session_id: str
    text: str
    agent_id: str = ""
    marks: tuple[str, ...] = ()


class Receipt(NamedTuple):
    notices: tuple[Notice, ...]
    # Of the sessions that asked: those with no co-worker.
    alone: tuple[str, ...] = ()
    # Of those that offered a handoff: the ones that now have a parked row.
    parked: tuple[str, ...] = ()
    refused: dict[str, str] | None = None
    # The first release of the board did not tell its own.
    version: str = "0.1.0"


class RuleCheck(NamedTuple):
    """The answer of the operation `check_hook`."""

    has_items: bool = False
    is_involved: bool = False
    text: str = ""
    deny: bool = False
    unless: tuple[str, ...] = ()

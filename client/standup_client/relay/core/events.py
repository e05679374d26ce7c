"""Everything that can happen to the relay. Whatever had to be read from disk comes with it."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, Optional, Union

from standup_client.agents.events import Advice, AgentEvent, Found
from standup_client.base.processes import Process
from standup_client.git.actions import Action
from standup_client.git.carry import Handoff
from standup_client.git.checkout import Checkout, Place
from standup_client.git.pulls import PullRequest
from standup_client.git.snapshot import Snapshot
from standup_client.relay import requests
from standup_client.relay.protocol import Receipt, RuleCheck, Worktree
from standup_client.transcripts.titles import Titles

# The core only hands these back in an effect. It never calls one.
HookReply = Callable[[Optional[Advice]], None]
VerbReply = Callable[[object], None]


class Login(NamedTuple):
    url: str = ""
    token: str = ""


class Tick(NamedTuple):
    """Time has passed."""


class SettingsRead(NamedTuple):
    """The machine's settings, at the start and whenever their file changes."""

    login: Login
    machine: str
    share: str
    carry: bool = False
    problem: str = ""


class Folder(NamedTuple):
    """A worktree, or a folder outside any repo."""

    root: str
    checkout: Checkout | None = None


class ToolFile(NamedTuple):
    """A file that a tool reads or changes, by its real path."""

    path: str
    checkout: Checkout | None
    digest: str


class OwnSettings(NamedTuple):
    """What a session's own environment says."""

    share: str = ""
    carry: bool | None = None
    # A runner started it, and takes its work up again by itself.
    is_runners: bool = False


class HookHeard(NamedTuple):
    agent: str
    event: AgentEvent
    reply: HookReply
    folder: Folder
    process: Process | None = None
    # A new session in this process means that its last one is over.
    is_alone_in_process: bool = False
    # What the hook prints reaches the model.
    is_answered: bool = False
    # Of the payload. Wiring at two scopes runs two hooks at once, with the same one.
    fingerprint: int = 0
    agent_folder: str = ""
    settings: OwnSettings = OwnSettings()
    files: tuple[ToolFile, ...] = ()
    # What it is about to do that a work item's rules may speak of.
    actions: tuple[Action, ...] = ()


VerbRequest = Union[
    requests.Status,
    requests.Stop,
    requests.Follow,
    requests.Moved,
    requests.Written,
    requests.Enqueue,
    requests.Sharing,
]


class VerbCalled(NamedTuple):
    request: VerbRequest
    reply: VerbReply
    # Of the path that a `Moved` names.
    checkout: Checkout | None = None


class ProcessPolled(NamedTuple):
    """What an agent's files say of one process of a session, and whether that still runs."""

    session_id: str
    pid: int
    events: tuple[AgentEvent, ...] = ()
    is_gone: bool = False
    left_in_order: bool = False
    transcript: str = ""


class Discovered(NamedTuple):
    agent: str
    agent_folder: str
    found: Found
    folder: Folder
    # What its files say of it so far.
    polled: ProcessPolled


class PollEnded(NamedTuple):
    """The end of a round of polling, with what it found of all the sessions."""

    processes: tuple[ProcessPolled, ...] = ()
    discovered: tuple[Discovered, ...] = ()
    # By worktree: what changes with a commit, a checkout or a fetch.
    fingerprints: dict[str, tuple[int, ...]] | None = None
    # By session: the level of sharing, in the rounds that look it up.
    levels: dict[str, str] | None = None


class PlaceFound(NamedTuple):
    root: str
    checkout: Checkout | None
    place: Place
    fingerprint: tuple[int, ...] = ()


class WorktreeRemoved(NamedTuple):
    root: str


class FilesListed(NamedTuple):
    root: str
    # Each unmerged path, with a digest of its content.
    files: dict[str, str]
    # An edit after this may be missing from them.
    began_at: float


class BranchDescribed(NamedTuple):
    root: str
    commit_subject: str
    pull_request: PullRequest | None
    worktrees: list[Worktree]


class SurveyEnded(NamedTuple):
    root: str
    took: float


class TranscriptRead(NamedTuple):
    session_id: str
    titles: Titles
    tokens: dict[str, int] | None


class HandoffGathered(NamedTuple):
    session_id: str
    # When the parking began that it was gathered for.
    since: float
    handoff: Handoff
    # What looked like a usage limit was this instead.
    other_cause: str = ""
    snapshot: Snapshot | None = None


class SnapshotPushed(NamedTuple):
    session_id: str
    commit: str
    # The fields that describe the snapshot. None if it was not pushed.
    handoff: Handoff | None
    # The board could not say whether the work is still parked.
    is_postponed: bool = False


class PostDelivered(NamedTuple):
    post_id: str
    is_accepted: bool


class BatchDelivered(NamedTuple):
    # None if nothing was sent, because no session in it may be shared.
    receipt: Receipt | None
    # By session: the level at which it was sent.
    levels: dict[str, str]


class BatchFailed(NamedTuple):
    problem: str
    # The board is there, and calls the batch invalid.
    is_rejected: bool = False
    # From 0.5 to 1: the share of the usual pause to wait, so that relays do not retry in step.
    jitter: float = 1


class RulesChecked(NamedTuple):
    session_id: str
    # The hook that waits for it, if any.
    hook_number: int
    # None if the board did not answer.
    check: RuleCheck | None
    advice: Advice | None = None


Event = Union[
    Tick,
    SettingsRead,
    HookHeard,
    VerbCalled,
    PollEnded,
    PlaceFound,
    WorktreeRemoved,
    FilesListed,
    BranchDescribed,
    SurveyEnded,
    TranscriptRead,
    HandoffGathered,
    SnapshotPushed,
    PostDelivered,
    BatchDelivered,
    BatchFailed,
    RulesChecked,
]

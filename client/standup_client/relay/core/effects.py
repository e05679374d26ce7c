"""What the core wants done. Each effect holds all that its thread needs, as values."""

from __future__ import annotations

from typing import NamedTuple, Union

from standup_client.agents.events import Advice, AgentEvent, Watched
from standup_client.git.actions import Action
from standup_client.git.checkout import Checkout
from standup_client.git.snapshot import Snapshot
from standup_client.relay.core.events import HookReply, Login, VerbReply
from standup_client.relay.protocol import Report
from standup_client.relay.requests import Enqueue
from standup_client.sharing import Consent


class AnswerHook(NamedTuple):
    reply: HookReply
    advice: Advice | None


class AnswerVerb(NamedTuple):
    reply: VerbReply
    answer: object


class Save(NamedTuple):
    """Writes the state to disk before any effect that follows."""

    changed_sessions: set[str]


class Leave(NamedTuple):
    """The relay has been told to stop."""


class ProcessToPoll(NamedTuple):
    agent: str
    watched: Watched
    started: str


class Poll(NamedTuple):
    processes: list[ProcessToPoll]
    checkouts: dict[str, Checkout | None]
    # By agent: the folders in which to look for sessions, apart from those that are known.
    followed: list[tuple[str, str]]
    known: set[str]
    consents: dict[str, Consent]


class Survey(NamedTuple):
    root: str
    was_found_before: bool


class GatherHandoff(NamedTuple):
    session_id: str
    since: float
    reason: str
    root: str
    agent: str
    # Where to look into what seems to be a usage limit. None for a crash.
    transcript: str | None
    # If the work is to be carried: the untracked files that the agent's tools wrote.
    written: tuple[str, ...] | None = None


class PushSnapshot(NamedTuple):
    session_id: str
    # Where the snapshot was made.
    source: Consent
    snapshot: Snapshot
    # The board that has parked the work. Its token is added only as the push starts.
    login: Login
    parked_at: float


class QueuedPost(NamedTuple):
    post_id: str
    # The board that it was meant for. No other gets it.
    board: str
    queued_at: float
    request: Enqueue
    # Of the folder that it was posted from, and of its session. It is dropped if either is off.
    consents: tuple[Consent, ...]


class Outbound(NamedTuple):
    """A session's report with nothing left out yet, and where its level is looked up."""

    report: Report
    consent: Consent
    is_on_board: bool


class Send(NamedTuple):
    login: Login
    machine: str
    posts: list[QueuedPost]
    sessions: list[Outbound]
    roll_call: dict[str, Consent] | None
    take_back: str


class CheckRules(NamedTuple):
    login: Login
    session_id: str
    consent: Consent
    # With no hook waiting and no action, it only asks whether any rule can apply.
    hook_number: int = 0
    actions: tuple[Action, ...] = ()
    can_deny: bool = False


class Followed(NamedTuple):
    """A session, as its timeline needs it."""

    session_id: str
    agent: str
    agent_folder: str
    transcript: str
    login: Login
    machine: str
    consent: Consent
    level: str
    repo: str | None = None
    title: str = ""
    has_tokens: bool = False
    is_over: bool = False


class FollowTimeline(NamedTuple):
    session: Followed
    # What a hook has just told, if that is the news.
    event: AgentEvent | None = None


class Log(NamedTuple):
    message: str


Effect = Union[
    AnswerHook,
    AnswerVerb,
    Save,
    Leave,
    Poll,
    Survey,
    GatherHandoff,
    PushSnapshot,
    Send,
    CheckRules,
    FollowTimeline,
    Log,
]

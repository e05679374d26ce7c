"""All that the relay knows. Only `apply` and the rules beside it change it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from standup_client.base.config import SUMMARY
from standup_client.git.checkout import Checkout, Place
from standup_client.git.pulls import PullRequest
from standup_client.relay.core.effects import (
    Effect,
    Followed,
    FollowTimeline,
    PushSnapshot,
    QueuedPost,
)
from standup_client.relay.core.events import HookReply, Login, SettingsRead
from standup_client.relay.core.mailbox import Mailbox
from standup_client.relay.core.session import Parking, Session
from standup_client.relay.protocol import RuleCheck, Worktree

MAX_SESSIONS = 1000


class Identity(NamedTuple):
    """The relay's own process, for `standup relay status`."""

    pid: int = 0
    log: str = ""


class Departure(NamedTuple):
    """What is kept of a session that has ended, so that a late event revives nothing."""

    at: float
    pid: int
    turn: str
    had_hooks: bool


class Lease(NamedTuple):
    """Someone wants to see the sessions in one agent's folder, although they have no hooks."""

    agent: str
    folder: str
    share: str
    since: float
    # In polls and not in seconds, so that a sleeping laptop does not run it out.
    polls_left: int


@dataclass
class WorktreeFacts:
    """What git last said of one worktree, and when to ask again."""

    checkout: Checkout | None = None
    # None until git has said anything.
    place: Place | None = None
    commit_subject: str = ""
    pull_request: PullRequest | None = None
    worktrees: list[Worktree] = field(default_factory=list)
    files: dict[str, str] | None = None
    files_at: float = 0
    fingerprint: tuple[int, ...] = ()
    is_wanted: bool = False
    is_being_surveyed: bool = False
    surveyed_at: float = 0
    survey_took: float = 0


@dataclass
class HeldHook:
    """A hook whose agent waits while the board is asked."""

    reply: HookReply
    session_id: str
    agent_id: str
    is_answered: bool
    is_edit: bool
    since: float
    # The question whose answer it waits for, or 0.
    question: int = 0
    awaits_rules: bool = False


class InFlight(NamedTuple):
    """What was said of one session in the batch that is on its way."""

    session: Session
    question: int
    parking: Parking | None
    is_goodbye: bool


@dataclass
class Outgoing:
    """What the board has yet to hear, and how sending is going."""

    # Sessions that changed since they were last sent, and whether their files did.
    unsent: dict[str, bool] = field(default_factory=dict)
    posts: list[QueuedPost] = field(default_factory=list)
    # The level that the machine has been lowered to, until the board has heard.
    take_back: str = ""
    wants_roll_call: bool = True
    heartbeat_at: float = 0
    # When the oldest change was made that is being gathered into a batch.
    gathering_since: float | None = None
    in_flight: list[InFlight] | None = None
    sent_at: float = 0
    sent_take_back: str = ""
    # The batch on its way is for a board that the machine has since left.
    is_overtaken: bool = False
    problem: str = ""
    failures: int = 0
    failed_at: float = 0
    pause: float = 0
    # After a rejected batch, to find the session at fault, which must not silence the rest.
    sends_singly: bool = False
    board_version: str = ""


@dataclass
class Rules:
    """What is known of work items' rules, so that an agent waits only where one can apply."""

    checks: dict[str, RuleCheck] = field(default_factory=dict)
    # The last warning that each session was given.
    warnings: dict[str, str] = field(default_factory=dict)
    stale: set[str] = field(default_factory=set)
    is_refreshing: bool = False
    # When the board last failed to answer. Nobody waits for it until it is back.
    away_since: float | None = None


@dataclass
class State:
    identity: Identity = field(default_factory=Identity)
    now: float = 0
    settings: SettingsRead = field(default_factory=lambda: SettingsRead(Login(), "", SUMMARY))
    sessions: dict[str, Session] = field(default_factory=dict)
    departed: dict[str, Departure] = field(default_factory=dict)
    mailboxes: defaultdict[str, Mailbox] = field(default_factory=lambda: defaultdict(Mailbox))
    worktrees: dict[str, WorktreeFacts] = field(default_factory=dict)
    leases: list[Lease] = field(default_factory=list)
    outgoing: Outgoing = field(default_factory=Outgoing)
    rules: Rules = field(default_factory=Rules)
    held_hooks: dict[int, HeldHook] = field(default_factory=dict)
    hooks_heard: int = 0
    # By session: the fingerprint of its last hook, and when that came.
    last_hooks: dict[str, tuple[int, float]] = field(default_factory=dict)
    # Snapshots to push, of work that the board has parked.
    carries: dict[str, PushSnapshot] = field(default_factory=dict)
    # The sessions for which a thread is reading git, or pushing.
    gathering: set[str] = field(default_factory=set)
    pushing: set[str] = field(default_factory=set)
    is_polling: bool = False
    polled_at: float = 0
    polls: int = 0
    # The sessions that have changed: in this event, and since the last save.
    touched: set[str] = field(default_factory=set)
    unsaved: set[str] = field(default_factory=set)
    must_save: bool = False
    effects: list[Effect] = field(default_factory=list)

    @property
    def is_needed(self) -> bool:
        """Whether the relay has anything to stay for."""
        has_posts = any(post.board == self.settings.login.url for post in self.outgoing.posts)
        return bool(self.sessions or self.leases or self.carries or has_posts)

    def live(self) -> list[Session]:
        return [session for session in self.sessions.values() if not session.ending]

    def is_within(self, seconds: float, since: float) -> bool:
        """Whether so little time has passed. False too if the clock was set back."""
        return 0 <= self.now - since < seconds

    def add(self, session: Session) -> None:
        if session.session_id not in self.sessions and len(self.sessions) >= MAX_SESSIONS:
            self.forget(
                min(self.sessions.values(), key=lambda old: (not old.ending, old.active_at))
            )
        self.departed.pop(session.session_id, None)
        self.sessions[session.session_id] = session
        # Were this relay to die with a session unsaved, no other would end its row.
        self.must_save = True
        self.changed(session, files=True)

    def changed(self, session: Session, files: bool = False) -> None:
        session_id = session.session_id
        unsent = self.outgoing.unsent
        unsent[session_id] = files or unsent.get(session_id, False)
        self.touched.add(session_id)
        self.unsaved.add(session_id)

    def forget(self, session: Session) -> None:
        session_id = session.session_id
        self.effects.append(FollowTimeline(self.followed(session)._replace(is_over=True)))
        for table in (self.sessions, self.mailboxes, self.last_hooks, self.outgoing.unsent):
            table.pop(session_id, None)
        self.rules.checks.pop(session_id, None)
        self.rules.warnings.pop(session_id, None)
        self.rules.stale.discard(session_id)
        self.unsaved.add(session_id)
        if departure := departure_of(session):
            self.departed[session_id] = departure
            if len(self.departed) > MAX_SESSIONS:
                del self.departed[next(iter(self.departed))]

    def followed(self, session: Session) -> Followed:
        facts = self.worktrees.get(session.where.root)
        return Followed(
            session.session_id,
            session.agent,
            session.origin.agent_folder,
            session.origin.transcript,
            self.settings.login,
            self.settings.machine,
            session.consent,
            session.level,
            repo=facts.place.repo if facts and facts.place else None,
            title=session.title,
            has_tokens=session.tokens is not None,
            is_over=session.ending is not None,
        )


def departure_of(session: Session) -> Departure | None:
    if session.ending is None:
        return None
    pid = session.foremost.pid
    return Departure(session.ending.at, pid, session.turn.mark, session.origin.has_hooks)

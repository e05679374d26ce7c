"""One session, as the relay knows it. Its words are masked, and all of it is saved."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from standup_client.agents.events import AgentEvent, Kind
from standup_client.base.config import FACTS
from standup_client.base.processes import Process
from standup_client.base.redact import summary
from standup_client.base.text import plain
from standup_client.git.carry import Handoff
from standup_client.git.snapshot import Snapshot
from standup_client.relay.core.events import OwnSettings
from standup_client.relay.core.progress import (
    MAIN,
    NEEDS_YOU,
    WAITING,
    WORKING,
    YOUR_TURN,
    Progress,
)
from standup_client.relay.core.whereabouts import Whereabouts
from standup_client.sharing import OFF, Consent
from standup_client.transcripts.titles import Titles

MAX_PROCESSES = 20
MAX_TOLD = 1000

_MOST_URGENT_FIRST = (NEEDS_YOU, WORKING, WAITING, YOUR_TURN)


class Origin(NamedTuple):
    """How the relay knows of the session."""

    has_hooks: bool = True
    agent_folder: str = ""
    transcript: str = ""
    settings: OwnSettings = OwnSettings()
    settings_since: float = 0


class Turn(NamedTuple):
    # The same for all that follows from one prompt.
    mark: str = ""
    # It has used a tool. A mere reply, such as one to "thanks", takes no parked work back.
    has_worked: bool = False
    is_limited: bool = False


class Shown(NamedTuple):
    state: str = YOUR_TURN
    since: float = 0


class Parking(NamedTuple):
    """Why the session must be parked, until the board has heard."""

    reason: str
    since: float
    # None until git has been read.
    handoff: Handoff | None = None
    # The work as it was then, if it is to be carried.
    snapshot: Snapshot | None = None


class Ending(NamedTuple):
    at: float
    crashed: bool = False


@dataclass
class Session:
    session_id: str
    agent: str
    where: Whereabouts
    origin: Origin = field(default_factory=Origin)
    # Usually one. A conversation can be continued in a second process while the first still runs.
    processes: list[Progress] = field(default_factory=lambda: [Progress()])
    turn: Turn = field(default_factory=Turn)
    shown: Shown = field(default_factory=Shown)
    active_at: float = 0
    titles: Titles = field(default_factory=Titles)
    tokens: dict[str, int] | None = None
    # The marks of the notices that it has had.
    told: tuple[str, ...] = ()
    # The level that was last found to be in force, and whether the board has a row for it.
    level: str = FACTS
    is_on_board: bool = False
    parking: Parking | None = None
    ending: Ending | None = None

    @property
    def foremost(self) -> Progress:
        """The process that its row speaks for."""
        return min(self.processes, key=lambda each: _MOST_URGENT_FIRST.index(each.state))

    @property
    def title(self) -> str:
        # A runner's prompt is a template, and the board names its sessions by their item.
        return self.titles.given if self.origin.settings.is_runners else self.titles.best

    @property
    def consent(self) -> Consent:
        origin, where = self.origin, self.where
        own_level = origin.settings.share
        return Consent(
            where.root,
            own_level,
            origin.settings_since,
            where.visited,
            self.level == OFF,
            where.repo,
            self.is_on_board,
        )

    def without_words(self) -> Session:
        processes = [progress.without_words() for progress in self.processes]
        return replace(self, titles=Titles(), processes=processes)

    def progress_of(self, pid: int) -> Progress | None:
        return next((progress for progress in self.processes if progress.pid == pid), None)

    def attach(self, process: Process | None) -> Progress:
        """The progress of this process, which joins the session if it is new."""
        if process is None:
            return self.processes[-1]
        progress = self.progress_of(process.pid) or self.progress_of(0)
        if progress is None:
            progress = Progress()
            self.processes = [*self.processes[1 - MAX_PROCESSES :], progress]
        progress.pid = process.pid
        progress.started = process.started
        return progress

    def detach(self, progress: Progress, now: float, crashed: bool = False) -> None:
        """Takes a process away. The session ends with its last one."""
        if len(self.processes) > 1:
            self.processes = [other for other in self.processes if other is not progress]
            self.settle(now)
        else:
            self.end(now, crashed)

    def end(self, now: float, crashed: bool = False) -> None:
        self.ending = Ending(now, crashed=crashed and self.parking is None)
        if self.ending.crashed:
            self.parking = Parking("its process died", now)

    def hear_of(self, agent_folder: str, transcript: str, settings: OwnSettings, at: float) -> None:
        """Takes in where a hook says that the agent's files are, and its own settings."""
        known = self.origin
        is_same_choice = known.settings.share == settings.share and known.settings_since
        since = known.settings_since if is_same_choice else at
        self.origin = Origin(True, agent_folder, transcript or known.transcript, settings, since)

    def hear(self, progress: Progress, event: AgentEvent, path: str = "") -> None:
        """Takes in a hook's event. `path` is the file in the repo that its tool works on."""
        self.active_at = max(self.active_at, event.at)
        if event.title:
            self.titles = self.titles._replace(given=summary(event.title))
        mark = plain(event.turn, 100)
        if event.implies_prompt and not progress.in_turn and mark != self.turn.mark:
            self.turn = Turn(mark)
            progress.begin_turn(event.at)
        progress.hear(event, path)
        if event.agent_id == MAIN:
            self._follow_turn(event)
        self.settle(event.at)

    def see(self, progress: Progress, event: AgentEvent, now: float) -> None:
        """Takes in what polling found."""
        has_hooks = self.origin.has_hooks
        was_in_turn, had_failed = progress.in_turn, bool(progress.failure)
        progress.see(event, now, has_hooks)
        if progress.in_turn != was_in_turn:
            self.active_at = max(self.active_at, event.at)
        if progress.in_turn and not was_in_turn and not has_hooks:
            self.turn = Turn(f"{event.at:.3f}")
        if progress.failure and not had_failed and event.kind is Kind.LIMIT:
            self._reach_limit(event)
        self.settle(now if has_hooks else min(event.at, now))

    def read_transcript(self, titles: Titles, tokens: dict[str, int] | None) -> None:
        self.tokens = tokens or self.tokens
        known = self.titles
        if not (self.origin.has_hooks and known.last_prompt):
            self.titles = titles._replace(given=titles.given or known.given)
            return
        # Hooks are ahead of the transcript, but know nothing from before the first of them.
        self.titles = known._replace(
            given=titles.given or known.given,
            generated=titles.generated,
            task=known.task or titles.task,
            has_moved_on=known.has_moved_on or titles.has_moved_on,
        )

    def was_told(self, marks: tuple[str, ...]) -> None:
        self.told = (self.told + marks)[-MAX_TOLD:]

    def was_not_limited(self, cause: str) -> None:
        """What looked like a usage limit was another error, which parks nothing."""
        self.parking = None
        for progress in self.processes:
            if progress.failure:
                progress.failure = cause

    def settle(self, now: float) -> None:
        state = self.foremost.state
        if state != self.shown.state or not self.shown.since:
            self.shown = Shown(state, now)

    def _follow_turn(self, event: AgentEvent) -> None:
        kind = event.kind
        if kind is Kind.PROMPT:
            if headline := summary(event.text):
                self.titles = self.titles.after_prompt(headline)
            mark = plain(event.turn, 100) or f"{event.at:.3f}"
            if mark != self.turn.mark:
                self.turn = Turn(mark)
        elif kind is Kind.LIMIT:
            self._reach_limit(event)
        elif kind in (Kind.TOOL_START, Kind.STOP):
            self.parking = None
            if (
                self.turn.is_limited
            ):  # It woke by itself at the reset, which is as good as a prompt.
                self.turn = Turn(f"{event.at:.3f}")
        if kind in (Kind.TOOL_START, Kind.TOOL_END):
            self.turn = self.turn._replace(has_worked=True)

    def _reach_limit(self, event: AgentEvent) -> None:
        if not self.turn.is_limited and not self.origin.settings.is_runners:
            self.parking = Parking(event.text, event.at)
        self.turn = self.turn._replace(is_limited=True)

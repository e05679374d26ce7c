"""The hook rules, in the relay. The board decides; an agent waits only where a rule can apply."""

from __future__ import annotations

import time

from standup_client.agents.events import Advice, Event, Kind
from standup_client.api import Board
from standup_client.errors import Failure, Refused
from standup_client.git.run import try_git
from standup_client.items.git_actions import Action, actions_of
from standup_client.relay.layer import Layer
from standup_client.relay.session import Session
from standup_client.relay.state import State
from standup_client.shapes import Fields

RETRY_EVERY = 1.0

_LANDINGS = ("merge", "push")


class HookRules(Layer):
    def __init__(self, state: State) -> None:
        super().__init__(state)
        # By session: the board's last answer, and the last warning that the agent was given.
        self._standing: dict[str, Fields] = {}
        self._warned: dict[str, str] = {}
        self._stale: set[str] = set()
        self._is_away = False
        self._idle: list[tuple[tuple[str, ...], Board]] = []

    def observe(self, session: Session, event: Event) -> None:
        id, tool = session.session_id, event.tool
        if session.role and session.limited:
            session.parking = ""  # Its runner takes the work up again by itself.
        if event.kind is Kind.END:
            self._standing.pop(id, None)
            self._warned.pop(id, None)
            return
        may_have_claimed = event.kind is Kind.TOOL_END and "standup" in tool.name + tool.command
        if may_have_claimed or event.kind is Kind.PROMPT or id not in self._standing:
            self._stale.add(id)

    def advise(self, session: Session, event: Event, deadline: float) -> Advice | None:
        id, warning = session.session_id, None
        for action in () if self._is_away else self._actions(session, event):
            answer = self._ask(id, action.kind, deadline - time.monotonic())
            if answer.text("text") and not _is_exempt(action, answer.texts("unless")):
                if answer.flag("deny") and event.kind is Kind.TOOL_START:
                    return Advice(answer.text("text"), deny=True)
                warning = warning or answer.text("text")
        if warning is None or (event.tool.edits and self._warned.get(id) == warning):
            return None
        self._warned[id] = warning
        return Advice(warning)

    def run(self) -> None:
        """Keeps each session's standing fresh, off the agent's path."""
        state = self.state
        while not state.stopping.is_set():
            with state.lock:
                state.lock.wait_for(lambda: self._stale or state.stopping.is_set())
                stale, self._stale = self._stale & state.sessions.keys(), set()
                for gone in self._standing.keys() - state.sessions.keys():
                    del self._standing[gone]
                    self._warned.pop(gone, None)
            for id in stale:
                self._ask(id, None, 3)
            if self._is_away:
                state.stopping.wait(RETRY_EVERY)

    def _actions(self, session: Session, event: Event) -> list[Action]:
        standing = self._standing.get(session.session_id, Fields(None))
        is_involved = standing.flag("is_involved")
        if event.kind is Kind.STOP:
            return [Action("stop")] if is_involved else []
        # Cursor's hooks tell of a tool only once it has run.
        if event.kind is not (Kind.TOOL_END if session.agent == "cursor" else Kind.TOOL_START):
            return []
        if event.tool.edits:
            return [Action("edit")] if is_involved else []
        found = dict.fromkeys(actions_of(event.tool.command, event.cwd or session.root))
        return [each for each in found if each.kind in _LANDINGS or standing.flag("has_items")]

    def _ask(self, session_id: str, action: str | None, timeout: float) -> Fields:
        """Empty if the board does not answer, and then nobody waits for it until it is back."""
        if timeout <= 0:
            return Fields(None)
        try:
            answer = self._call({"session_id": session_id, "action": action}, timeout)
        except Refused:
            answer = Fields(None)  # A board that has no items layer.
        except Failure:
            with self.state.lock:
                self._is_away = True
                self._stale.add(session_id)
                self.state.lock.notify_all()
            return Fields(None)
        with self.state.lock:
            self._is_away, self._standing[session_id] = False, answer
        return answer

    def _call(self, request: dict[str, object], timeout: float) -> Fields:
        """On a kept connection where one is free: a TLS handshake could use up all the time."""
        login = self.state.config[:2]
        with self.state.lock:
            known, board = self._idle.pop() if self._idle else ((), None)
        if board is None or known != login:
            board = Board(*login)
        try:
            return Fields(board.call("POST", "/ops/check_hook", request, timeout))
        finally:
            self._idle.append((login, board))


def _is_exempt(action: Action, approved: list[str]) -> bool:
    """Commits are compared here, so that only the kind of a command leaves the machine."""
    if not (approved and action.source):
        return bool(approved)
    commit = try_git(
        action.folder, "rev-parse", "--verify", "--quiet", f"{action.source}^{{commit}}"
    )
    return not commit or commit.startswith(tuple(approved))

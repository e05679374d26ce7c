"""From a hook's payload to a changed session, and back to the agent with any notice."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from standup_client import config
from standup_client.agents import adapter_for, claude_files
from standup_client.agents.adapter import Adapter
from standup_client.agents.events import Advice, Event, Kind
from standup_client.api import encode
from standup_client.git.changes import digest
from standup_client.git.checkout import Checkout, find_checkout, same_repo
from standup_client.processes import Process
from standup_client.relay.layer import Layer
from standup_client.relay.mailbox import Touch
from standup_client.relay.sender import PATIENCE, Sender
from standup_client.relay.session import Session, call_key
from standup_client.relay.state import State
from standup_client.relay.surveyor import Surveyor
from standup_client.shapes import Fields
from standup_client.text import plain

MAX_EDITED = 2000
MAX_PATHS = 50


class _File(NamedTuple):
    root: str
    checkout: Checkout | None
    path: str
    digest: str


class _Heard(NamedTuple):
    """An event, with all that had to be read from disk before taking the lock."""

    adapter: Adapter
    event: Event
    env: Mapping[str, str]
    process: Process | None
    root: str
    checkout: Checkout | None
    files: list[_File]


class Intake:
    def __init__(
        self, state: State, sender: Sender, surveyor: Surveyor, layers: Sequence[Layer] = ()
    ) -> None:
        self._state = state
        self._sender = sender
        self._surveyor = surveyor
        self._layers = layers
        self._latest: dict[str, tuple[int, float]] = {}

    def hear(self, env: Mapping[str, str], data: bytes) -> bytes:
        payload = Fields.parse(data)
        if "standup_doctor" in payload:
            return encode({"standup_doctor": payload.text("standup_doctor")})
        adapter = adapter_for(env.get("agent", ""), payload)
        event = adapter.parse(payload, env) if adapter else None
        if adapter is None or event is None or not _is_sound(event):
            return b""
        deadline = time.monotonic() + PATIENCE
        heard = self._look_around(adapter, event, env)
        with self._state.lock:
            session = None if self._is_repeat(event.session_id, hash(data)) else self._apply(heard)
        advice = self._advise(session, heard, deadline) if session else None
        reply = adapter.reply(event, advice)
        return encode(reply) if reply else b""

    def move(self, session: Session, checkout: Checkout | None) -> None:
        """With the lock held. A session never leaves its repo."""
        home = self._checkout_of(session)
        if checkout and checkout.root != session.root and (not home or same_repo(home, checkout)):
            session.root = checkout.root
            self._surveyor.want(checkout.root, checkout)
            self._state.changed(session, files=True)

    def _is_repeat(self, session_id: str, fingerprint: int) -> bool:
        """Wiring at two scopes runs two hooks at once, with the same payload."""
        now = time.monotonic()
        last, at = self._latest.get(session_id, (0, 0.0))
        self._latest = {key: seen for key, seen in self._latest.items() if now - seen[1] < 1}
        self._latest[session_id] = (fingerprint, now)
        return last == fingerprint and now - at < 1

    def _look_around(self, adapter: Adapter, event: Event, env: Mapping[str, str]) -> _Heard:
        known = self._state.sessions.get(event.session_id)
        cwd = event.cwd or (known.root if known else "")
        checkout = find_checkout(cwd) if cwd else None
        root = checkout.root if checkout else cwd and os.path.realpath(cwd)
        paths = (event.tool.reads + event.tool.edits)[:MAX_PATHS]
        located = (
            _locate(os.path.join(cwd, path), known.root if known else root) for path in paths
        )
        files = list(filter(None, located))
        return _Heard(adapter, event, env, adapter.process(env), root, checkout, files)

    def _apply(self, heard: _Heard) -> Session | None:
        state, event = self._state, heard.event
        session = self._session_for(heard)
        if session is None:
            return None
        if event.kind is Kind.END:
            state.end(session)
        else:
            self._follow(session, heard)
            self._ask(session, heard)
            files = self._own(session, heard.files)
            session.apply(event, state.clock(), files[0].path if files else "")
            if event.kind is Kind.TOOL_END:
                self._note_writes(session, heard)
            state.changed(session)
        for layer in self._layers:
            layer.observe(session, event)
        return session

    def _session_for(self, heard: _Heard) -> Session | None:
        state, event, process = self._state, heard.event, heard.process
        if not state.config.is_complete:
            return None
        pid = process.pid if process else 0
        session = state.sessions.get(event.session_id) or state.departed.get(event.session_id)
        if session is None or session.ended_at:
            if session and not _begins_again(session, event, pid):
                return None
            if event.known_only or (not heard.root and event.kind is not Kind.END):
                return None
            session = Session(event.session_id, heard.adapter.name, heard.root, cwd=heard.root)
            state.add(session)
            if event.kind is not Kind.END:
                self._surveyor.want(heard.root, heard.checkout)
                state.mailboxes[session.session_id].ask(greet=True)
        if process and event.kind is not Kind.END:
            if pid != session.pid and heard.adapter.one_session_per_process:
                for other in state.live():
                    if (other.pid, other.process_started) == (pid, process.started):
                        state.end(other)
            session.pid, session.process_started = pid, process.started
        elif process and session.pid not in (0, pid):
            return None  # The conversation was resumed in another process, which still runs.
        env, settings = heard.env, state.config
        session.discovered, session.headless = False, event.headless
        session.transcript = event.transcript or session.transcript
        session.share = config.share_level(env.get("STANDUP_SHARE") or settings.share)
        carry = env.get("STANDUP_CARRY")
        session.carry = config.is_on(carry) if carry else settings.carry
        session.role, session.item = env.get("STANDUP_ROLE", ""), env.get("STANDUP_ITEM", "")
        if session.agent == "claude":
            session.config_folder = claude_files.config_folder(env)
        return session

    def _follow(self, session: Session, heard: _Heard) -> None:
        """A session moves to the worktree that it enters or writes to, and out of a removed one."""
        event = heard.event
        if event.agent_id:
            return
        if heard.root != session.cwd or not os.path.isdir(session.root):
            session.cwd = heard.root
            self.move(session, heard.checkout)
        if event.kind is Kind.TOOL_END and event.tool.edits and heard.files:
            self.move(session, heard.files[0].checkout)

    def _own(self, session: Session, files: list[_File]) -> list[_File]:
        home = self._checkout_of(session)
        return [
            file for file in files if file.root == session.root or same_repo(home, file.checkout)
        ]

    def _checkout_of(self, session: Session) -> Checkout | None:
        survey = self._state.surveys.get(session.root)
        return survey.checkout if survey else find_checkout(session.root)

    def _ask(self, session: Session, heard: _Heard) -> None:
        """A file is asked about as its tool starts, so the answer travels while the tool runs."""
        event, mailbox = heard.event, self._state.mailboxes[session.session_id]
        if event.kind in (Kind.START, Kind.PROMPT, Kind.WAKE) or session.limited:
            mailbox.ask(greet=event.kind is Kind.START)
        unannounced = event.kind is Kind.TOOL_END and call_key(event) not in session.calls
        if (event.kind is Kind.TOOL_START or unannounced) and heard.files:
            touches = [
                Touch(plain(file.path), file.digest, event.agent_id or None, bool(event.tool.edits))
                for file in self._own(session, heard.files)
            ]
            mailbox.ask(touches=touches)
        if event.kind is Kind.TOOL_START and event.agent_id in session.subagents:
            description = claude_files.subagent_description(session.transcript, event.agent_id)
            session.describe_subagent(event.agent_id, description)

    def _note_writes(self, session: Session, heard: _Heard) -> None:
        tool = heard.event.tool
        if tool.command:
            for root in {session.root, *session.edited}:
                self._surveyor.want(root, find_checkout(root))
        if tool.edits and not tool.failed:
            for file in self._own(session, heard.files):
                edited = session.edited.setdefault(file.root, {})
                if len(edited) < MAX_EDITED:
                    edited[file.path] = self._state.clock()
                self._surveyor.want(file.root, file.checkout)
            self._state.changed(session, files=True)

    def _advise(self, session: Session, heard: _Heard, deadline: float) -> Advice | None:
        event, state = heard.event, self._state
        advice = list(
            filter(None, (layer.advise(session, event, deadline) for layer in self._layers))
        )
        if denial := next((piece for piece in advice if piece.deny), None):
            return denial
        with state.lock:
            if session.session_id not in state.sessions:
                return None
            mailbox = state.mailboxes[session.session_id]
            for piece in advice:
                mailbox.deliver(event.agent_id, piece.text)
            if not heard.adapter.is_answered(event):
                return None
            warnable = event.kind is Kind.TOOL_END and heard.files and not mailbox.alone
            if warnable or event.kind in (Kind.START, Kind.PROMPT, Kind.WAKE):
                self._sender.wait_for_answer(session, deadline)
            text = mailbox.collect(event.agent_id)
        return Advice(text) if text else None


def is_id(text: str) -> bool:
    return 0 < len(text) <= 200 and text.isprintable()


def _is_sound(event: Event) -> bool:
    ids = (event.session_id, *filter(None, [event.agent_id]), *(event.background or ()))
    paths = (event.cwd, event.transcript, *event.tool.reads, *event.tool.edits)
    return all(map(is_id, ids)) and all(map(_is_path, paths)) and event.cwd[:1] in ("", "/")


def _is_path(path: str) -> bool:
    try:
        return len(path) < 4096 and b"\0" not in os.fsencode(path)
    except UnicodeError:
        return False


def _begins_again(ended: Session, event: Event, pid: int) -> bool:
    """A resumed conversation is alive again. A late or repeated event revives nothing."""
    if event.kind is Kind.START and event.resumed:
        return True
    if event.implies_prompt:
        return event.turn != ended.turn
    elsewhere = pid not in (0, ended.pid) or (not ended.pid and event.kind is Kind.PROMPT)
    return event.kind in (Kind.START, Kind.PROMPT) and elsewhere


def _locate(path: str, home: str) -> _File | None:
    path = os.path.realpath(path)
    checkout = find_checkout(os.path.dirname(path))
    root = checkout.root if checkout else home
    relative = os.path.relpath(path, root or "/")
    if not root or relative.startswith(("../", ".git/")):
        return None
    return _File(root, checkout, relative, digest(path))

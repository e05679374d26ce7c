"""The relay's socket. One thread reads each caller in turn, so events keep their order."""

from __future__ import annotations

import contextlib
import json
import os
import select
import socket
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, get_args

from standup_client import hook
from standup_client.agents.adapter import Adapter
from standup_client.agents.events import Advice, AgentEvent, Kind
from standup_client.agents.registry import adapter_for
from standup_client.api.board import encode
from standup_client.base import typed
from standup_client.base.loose import Fields
from standup_client.git.checkout import find_checkout
from standup_client.relay import requests
from standup_client.relay.core.events import VerbCalled, VerbRequest
from standup_client.relay.sources import payloads
from standup_client.relay.threads import Emit, log, spawn

# A hook writes all that it has at once, and gives up within a second.
CALLER_TIMEOUT = 1.0

_REQUESTS: dict[str, type[Any]] = {
    request.__name__.lower(): request for request in get_args(VerbRequest)
}
_BOARD = ("STANDUP_URL", "STANDUP_TOKEN")
# Marks a forwarded hook that only tells a relay that its session has gone to another board.
_LEAVING = "leaving"

# Sends the answer, and hangs up.
Respond = Callable[[bytes], None]


class Intake:
    def __init__(self, emit: Emit, statusline: Callable[[bytes], bytes]) -> None:
        self._emit = emit
        self._statusline = statusline
        # For each session whose settings are not its hooks': the board that it was last sent to.
        self._boards: dict[str, dict[str, str]] = {}

    def listen(self, listener: socket.socket, stopping: threading.Event) -> None:
        """Returns once it is stopping and nobody is left waiting to be heard."""
        listener.setblocking(False)
        while True:
            is_stopping = stopping.is_set()
            if select.select([listener], [], [], 0 if is_stopping else 60)[0]:
                with contextlib.suppress(BlockingIOError, ConnectionError):
                    self._take_call(listener.accept()[0])
            elif is_stopping:
                return

    def hear(self, fields: Mapping[str, str], body: bytes, respond: Respond) -> None:
        verb = fields.get("verb", "")
        if verb == "hook":
            self._hear_hook(fields, body, respond)
        elif verb == "statusline":
            spawn(lambda: respond(self._statusline(body)))
        elif verb in _REQUESTS:
            request = typed.decode(_REQUESTS[verb], json.loads(body))
            checkout = find_checkout(request.path) if isinstance(request, requests.Moved) else None
            self._emit(VerbCalled(request, partial(_answer_verb, respond), checkout))
        else:
            respond(b"")

    def _take_call(self, caller: socket.socket) -> None:
        caller.settimeout(CALLER_TIMEOUT)
        try:
            header, _, body = hook.receive(caller).partition(b"\0\0")
            fields = dict(field.partition("=")[::2] for field in os.fsdecode(header).split("\0"))
            self.hear(fields, body, partial(_respond, caller))
        except (ConnectionError, socket.timeout):
            caller.close()
        except Exception:
            # Whatever one caller says, the next must be heard.
            log.exception("a call failed")
            caller.close()

    def _hear_hook(self, env: Mapping[str, str], body: bytes, respond: Respond) -> None:
        payload = Fields.parse(body)
        if "standup_doctor" in payload:
            respond(encode({"standup_doctor": payload.text("standup_doctor")}))
            return
        adapter = adapter_for(env.get("agent", ""), payload, env)
        event = adapter.parse(payload, env) if adapter else None
        if adapter is None or event is None:
            respond(b"")
            return
        if not payloads.is_sound(event):
            _answer_hook(respond, adapter, event, None)
            return
        event = event._replace(at=float(env.get("at") or time.time()))
        if env.get("forwarded") == _LEAVING:
            event = AgentEvent(Kind.END, event.session_id, event.at)
        settings = env if "forwarded" in env else adapter.own_settings(event, env)
        if settings is not env:
            own_env = _with_settings(env, settings)
            self._leave_earlier_board(event, env, own_env, body)
            if _board_of(own_env) != _board_of(env):
                _forward({**own_env, "forwarded": "1"}, body, respond)
                return
            env = own_env
        reply = partial(_answer_hook, respond, adapter, event)
        self._emit(payloads.heard(adapter, event, env, hash(body), reply))

    def _leave_earlier_board(
        self, event: AgentEvent, env: Mapping[str, str], own_env: Mapping[str, str], body: bytes
    ) -> None:
        """Ends a session's row on its last board, when it is taken up with another's settings."""
        board = _board_of(own_env)
        earlier = self._boards.pop(event.session_id, board)
        if event.kind is not Kind.END:
            self._boards[event.session_id] = board
        if earlier == board:
            return
        goodbye = {**env, **earlier, "forwarded": _LEAVING}
        if earlier == _board_of(env):
            self._hear_hook(goodbye, body, lambda answer: None)
        else:
            _forward(goodbye, body, lambda answer: None)


def _board_of(env: Mapping[str, str]) -> dict[str, str]:
    return {name: env.get(name, "") for name in _BOARD}


def _with_settings(env: Mapping[str, str], settings: Mapping[str, str]) -> Mapping[str, str]:
    kept = {name: value for name, value in env.items() if not name.startswith("STANDUP_")}
    own = {name: value for name, value in settings.items() if name.startswith("STANDUP_")}
    return {**kept, **own}


def _forward(env: Mapping[str, str], body: bytes, respond: Respond) -> None:
    """Hands a hook to the relay of its session's own board."""
    fields = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
    if not hook.is_configured(fields):
        respond(b"")
        return
    relay = hook.reach(fields)
    relay.settimeout(CALLER_TIMEOUT)
    hook.send(relay, fields, [body])

    def pass_answer_back() -> None:
        answer = b""
        with contextlib.closing(relay), contextlib.suppress(OSError):
            answer = hook.receive(relay)
        respond(answer)

    spawn(pass_answer_back)


def _answer_hook(
    respond: Respond, adapter: Adapter, event: AgentEvent, advice: Advice | None
) -> None:
    reply = adapter.reply(event, advice)
    respond(b"" if reply is None else encode(reply))


def _answer_verb(respond: Respond, answer: object) -> None:
    respond(json.dumps(typed.encode(answer)).encode())


def _respond(caller: socket.socket, answer: bytes) -> None:
    with caller, contextlib.suppress(OSError):  # It may have given up.
        if answer:
            caller.sendall(answer)

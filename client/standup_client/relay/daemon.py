"""The relay as a process: its socket, its threads, and when it leaves."""

from __future__ import annotations

import contextlib
import glob
import logging
import os
import select
import signal
import socket
import threading
import time
from logging.handlers import RotatingFileHandler

from standup_client import config
from standup_client.api import encode
from standup_client.files import modified_at
from standup_client.items.layer import HookRules
from standup_client.relay import launch
from standup_client.relay.intake import Intake
from standup_client.relay.layer import Layer
from standup_client.relay.parker import Parker
from standup_client.relay.sender import Sender
from standup_client.relay.state import State, log, spawn
from standup_client.relay.store import Store
from standup_client.relay.surveyor import Surveyor
from standup_client.relay.tally import Tally
from standup_client.relay.verbs import verbs
from standup_client.relay.watcher import Watcher
from standup_client.shapes import Fields
from standup_client.transcripts.layer import Timelines

TICK = 0.5
LINGER = 60.0
UPGRADE_CHECK_EVERY = 15.0

LAYERS: list[type[Layer]] = [Tally, Timelines, HookRules]


class Daemon:
    def __init__(self, name: str, listener: socket.socket, state: State) -> None:
        self._name = name
        self._listener = listener
        self._state = state
        self._store = Store(state, f"{name}.json")
        self.sender = Sender(state, self._store)
        self._surveyor = Surveyor(state)
        self.watcher = Watcher(state)
        self._parker = Parker(state)
        self._layers = [layer(state) for layer in LAYERS]
        self.intake = Intake(state, self.sender, self._surveyor, self._layers)
        self._verbs = verbs(name, state, self.sender, self.intake, self.watcher)
        for layer in self._layers:
            self._verbs.update(layer.verbs())
        self._calls: list[threading.Thread] = []
        self._config_at = -1
        self._needed_at = state.clock()
        self._source = _source_stamp()
        self._source_checked_at = state.clock()
        self.upgraded = False

    def run(self) -> None:
        state = self._state
        self._notice_login()
        self._store.load()
        self._listener.setblocking(False)
        workers = [spawn(self._keep_running, part) for part in (self.sender, *self._layers)]
        workers.append(spawn(self._keep_ticking))
        while not state.stopping.is_set():
            if select.select([self._listener], [], [], TICK)[0]:
                self._accept()
        if not self.upgraded:
            with contextlib.suppress(OSError):
                os.unlink(f"{self._name}.sock")
            self._accept()  # Whoever connected before the socket went.
        with state.lock:
            state.lock.notify_all()
        deadline = time.monotonic() + 0.5
        for thread in self._calls + workers:
            thread.join(max(deadline - time.monotonic(), 0))
        self._store.save()

    def tick(self) -> None:
        state, now = self._state, self._state.clock()
        self._notice_login()
        self.watcher.tick()
        self._surveyor.tick()
        self._parker.tick()
        if state.unsaved:
            self._store.save()
        busy = any(layer.is_busy() for layer in self._layers)
        if state.sessions or self.watcher.is_following or busy:
            self._needed_at = now
        # With its socket removed, no hook can reach it and none can start another.
        if now - self._needed_at > LINGER or not os.path.exists(f"{self._name}.sock"):
            state.stopping.set()
        if abs(now - self._source_checked_at) > UPGRADE_CHECK_EVERY:
            self._source_checked_at, stamp = now, _source_stamp()
            # An install that is still being written is left to finish.
            if stamp != self._source and time.time() - stamp / 1e9 > 2:
                self.upgraded = bool(stamp)
                state.stopping.set()

    def _keep_ticking(self) -> None:
        while True:
            try:
                self.tick()
            except Exception:
                log.exception("a tick failed")
            if self._state.stopping.wait(TICK):
                return

    def _keep_running(self, part: Sender | Layer) -> None:
        while True:
            try:
                return part.run()
            except Exception:
                log.exception("%s failed, and starts again", type(part).__name__)
                time.sleep(1)

    def _notice_login(self) -> None:
        if (at := modified_at(config.config_path())) != self._config_at:
            self._config_at = at
            self._state.reload_config()

    def _accept(self) -> None:
        self._calls = [thread for thread in self._calls if thread.is_alive()]
        with contextlib.suppress(BlockingIOError, ConnectionError):
            while True:
                self._calls.append(spawn(self._answer, self._listener.accept()[0]))

    def _answer(self, caller: socket.socket) -> None:
        with caller, contextlib.suppress(ConnectionError, socket.timeout):
            caller.settimeout(5)
            header, _, body = b"".join(iter(lambda: caller.recv(2**16), b"")).partition(b"\0\0")
            fields = dict(field.partition("=")[::2] for field in os.fsdecode(header).split("\0"))
            self._notice_login()
            if fields.get("verb") == "hook":
                caller.sendall(self.intake.hear(fields, body))
            elif verb := self._verbs.get(fields.get("verb", "")):
                answer = verb(Fields.parse(body))
                caller.sendall(answer if isinstance(answer, bytes) else encode(answer))


def main(name: str) -> None:
    os.umask(0o077)
    handler = RotatingFileHandler(f"{name}.log", maxBytes=256 * 1024, backupCount=1)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", handlers=[handler])
    state = State()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: state.stopping.set())
    _hand_down(False)
    listener = socket.socket(fileno=launch.LISTENER_FD)
    daemon = Daemon(name, listener, state)
    log.info("started as process %d", os.getpid())
    try:
        daemon.run()
    except Exception:
        log.exception("the relay failed")
        raise
    log.info("restarting on the new release" if daemon.upgraded else "stopped")
    if daemon.upgraded:
        _hand_down(True)
        os.execv(launch.command(name)[0], launch.command(name))


def _hand_down(inheritable: bool) -> None:
    for fd in (launch.LISTENER_FD, launch.LOCK_FD):
        os.set_inheritable(fd, inheritable)


def _source_stamp() -> int:
    """0 once the package has been removed."""
    package = glob.escape(os.path.dirname(os.path.dirname(__file__)))
    sources = glob.glob(f"{package}/*.py") + glob.glob(f"{package}/*/*.py")
    return max(map(modified_at, sources), default=0)

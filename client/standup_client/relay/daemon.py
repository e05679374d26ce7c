"""The relay as a process: how it starts, and when it leaves or restarts."""

from __future__ import annotations

import contextlib
import glob
import logging
import os
import signal
import socket
import sys
import time
from logging.handlers import RotatingFileHandler

from standup_client import hook, launch
from standup_client.base.files import modified_at
from standup_client.relay.core.state import Identity
from standup_client.relay.loop import Loop
from standup_client.relay.sinks.statusline import Statusline
from standup_client.relay.sinks.store import Store
from standup_client.relay.sources.intake import Intake
from standup_client.relay.threads import log, spawn
from standup_client.relay.upgrade import Predecessor

LINGER = 60.0
CHECK_EVERY = 1.0
UPGRADE_CHECK_EVERY = 15.0
# How long a relay that is leaving waits for what is under way.
GRACE = 0.5
# A hook's event waits this long for the GIL at each step, and by default it is 5 ms.
SWITCH_INTERVAL = 0.0001


class Daemon:
    def __init__(self, name: str, listener: socket.socket) -> None:
        self._name = name
        self._listener = listener
        self.loop = _restore(name)
        self._statusline = Statusline()
        self._checked_at = self._needed_at = self._source_checked_at = time.monotonic()
        self._source = _source_stamp()
        self.is_upgraded = False

    def run(self) -> None:
        loop = self.loop
        intake = Intake(loop.emit, self._statusline.answer)
        threads = [
            spawn(intake.listen, self._listener, loop.stopping),
            spawn(loop.timelines.run, loop.stopping),
        ]
        while not loop.stopping.is_set():
            loop.step()
            if time.monotonic() - self._checked_at >= CHECK_EVERY:
                self._leave_if_due()
        self._stop_listening()
        loop.timelines.wake()
        deadline = time.monotonic() + GRACE
        while time.monotonic() < deadline:
            is_busy = loop.state.held_hooks or loop.state.outgoing.in_flight is not None
            if not is_busy and not any(thread.is_alive() for thread in threads):
                break
            loop.step(longest_wait=0.005)
        loop.drain()

    def _leave_if_due(self) -> None:
        loop = self.loop
        now = self._checked_at = time.monotonic()
        if loop.state.is_needed or loop.timelines.is_busy or self._statusline.is_wanted:
            self._needed_at = now
        # With its socket removed, no hook can reach it and none can start another.
        if now - self._needed_at > LINGER or not os.path.exists(f"{self._name}.sock"):
            loop.stopping.set()
        if now - self._source_checked_at > UPGRADE_CHECK_EVERY:
            self._source_checked_at = now
            stamp = _source_stamp()
            # An install that is still being written is left to finish.
            if stamp != self._source and time.time() - stamp / 1e9 > 2:
                self.is_upgraded = bool(stamp)
                loop.stopping.set()

    def _stop_listening(self) -> None:
        """A relay that restarts keeps its socket, where hooks then wait for the new release."""
        with socket.socket(socket.AF_UNIX) as caller, contextlib.suppress(OSError):
            caller.connect(f"{self._name}.sock")  # Only to wake the intake.
        if not self.is_upgraded:
            with contextlib.suppress(OSError):
                os.unlink(f"{self._name}.sock")


def main(name: str) -> None:
    os.umask(0o077)
    sys.setswitchinterval(SWITCH_INTERVAL)
    _hand_down(False)
    if Predecessor.of(os.fsdecode(hook.relay_name(dict(os.environb)))).name == name:
        _start_successor(name)
        return
    handler = RotatingFileHandler(f"{name}.log", maxBytes=256 * 1024, backupCount=1)
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s", handlers=[handler])
    log.info("started as process %d", os.getpid())
    try:
        daemon = Daemon(name, socket.socket(fileno=launch.LISTENER_FD))
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: daemon.loop.stopping.set())
        daemon.run()
    except Exception:
        log.exception("the relay failed")
        raise
    log.info("restarting on the new release" if daemon.is_upgraded else "stopped")
    if daemon.is_upgraded:
        _hand_down(True)
        command = launch.command(name)
        os.execv(command[0], command)


def _restore(name: str) -> Loop:
    store = Store(f"{name}.json")
    state = store.load(time.time())
    state.identity = Identity(os.getpid(), os.path.abspath(f"{name}.log"))
    predecessor = Predecessor.of(name)
    if inherited := predecessor.hand_over(time.time()):
        for session in inherited:
            state.sessions.setdefault(session.session_id, session)
        store.save(state, ())
    predecessor.remove_files()
    return Loop(name, state, store)


def _start_successor(name: str) -> None:
    """A relay of 0.1.0 has restarted as this release, under a name that no hook uses any more."""
    os.unlink(f"{name}.sock")
    os.close(launch.LISTENER_FD)
    os.close(launch.LOCK_FD)
    hook.reach(dict(os.environb)).close()


def _hand_down(inheritable: bool) -> None:
    for fd in (launch.LISTENER_FD, launch.LOCK_FD):
        os.set_inheritable(fd, inheritable)


def _source_stamp() -> int:
    """When the package last changed. 0 once it has been removed."""
    package = glob.escape(os.path.dirname(os.path.dirname(__file__)))
    return max(map(modified_at, glob.glob(f"{package}/**/*.py", recursive=True)), default=0)

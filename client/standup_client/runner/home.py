"""`.standup/`, where a repo's runner keeps all that it has."""

from __future__ import annotations

import fcntl
import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from standup_client.base import processes
from standup_client.base.errors import Failure
from standup_client.base.files import write_atomically
from standup_client.base.system import host_name
from standup_client.git.checkout import enclosing_checkout
from standup_client.runner.records import read_record, write_record


class RunnerStatus(NamedTuple):
    """Which process the repo's runner is, and what it says that it is doing."""

    pid: int
    started: str
    status: str


class Home:
    def __init__(self, root: str) -> None:
        self.root = root
        self.folder = Path(root, ".standup")
        self.settings = self.folder / "runner.env"
        self.log = self.folder / "runner.log"
        self.check = self.folder / "verify"
        self.jobs = self.folder / "jobs"
        self.items = self.folder / "items"
        self.worktrees = self.folder / "worktrees"
        self.kept = self.folder / "kept"
        self._state = self.folder / "runner.json"

    @classmethod
    def here(cls) -> Home:
        """All of a repo's worktrees share one."""
        checkout = enclosing_checkout(os.getcwd())
        if checkout is None:
            raise Failure("this folder is in no git repo; run it inside the repo to work on")
        return cls(checkout.main_root)

    @property
    def runner_id(self) -> str:
        """The same after a restart, so that the board gives it back its items."""
        place = os.fsencode(f"{host_name()}:{self.root}")
        return f"runner:{hashlib.sha256(place).hexdigest()[:12]}"

    def create(self) -> None:
        self.folder.mkdir(mode=0o700, exist_ok=True)
        write_atomically(self.folder / ".gitignore", b"*\n")
        if not self.settings.exists():
            template = Path(__file__).with_name("runner.env")
            write_atomically(self.settings, template.read_bytes(), 0o600)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the lock that allows a repo only one runner."""
        with open(self.folder / "runner.lock", "w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise Failure(
                    'this repo has a runner already; see "standup runner status"'
                ) from None
            yield

    def write_status(self, status: str) -> None:
        me = processes.look_up(os.getpid())
        assert me is not None
        write_record(self._state, RunnerStatus(me.pid, me.started, status))

    def running_runner(self) -> RunnerStatus | None:
        """Read what the runner last said of itself. None if no runner is running."""
        runner = read_record(RunnerStatus, self._state)
        if runner and processes.is_running(runner.pid, runner.started):
            return runner
        return None

"""A job's program. It outlives the runner, and the next runner can wait for it or stop it."""

from __future__ import annotations

import os
import signal
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from standup_client.base import processes
from standup_client.runner.job import Job, Stopped
from standup_client.runner.records import read_record, write_record

GRACE = 3.0
LOOK_EVERY = 0.2

# It starts only once it is in the journal, leaves its exit status there, and ends its own group.
_WRAPPER = 'read go || exit; "$@" <"$0/input"; echo $? >"$0/exit"; kill -s KILL 0'


class _ProcessRecord(NamedTuple):
    """The start time tells a process from a later one with the same id."""

    pid: int = 0
    started: str = ""


class Program:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._child: subprocess.Popen[bytes] | None = None
        self._exit = job.folder / "exit"
        self.output = job.folder / "output"
        self._record_file = job.folder / "process.json"
        record = read_record(_ProcessRecord, self._record_file) or _ProcessRecord()
        self.pid, self._started = record.pid, record.started

    @property
    def is_running(self) -> bool:
        return processes.is_running(self.pid, self._started)

    def start(self, command: list[str], cwd: str, env: Mapping[str, str], stdin: str = "") -> None:
        """Start it in a session of its own. `env` is its whole environment."""
        job = self._job
        job.raise_if_stopping()
        self._exit.unlink(missing_ok=True)
        (job.folder / "input").write_bytes(stdin.encode(errors="replace"))
        # Should the worktree break, git must not find the user's own checkout around it.
        ceiling = {"GIT_CEILING_DIRECTORIES": str(job.home.worktrees)}
        with self.output.open("wb") as output:
            self._child = child = subprocess.Popen(
                ["/bin/sh", "-c", _WRAPPER, str(job.folder), *command],
                cwd=cwd,
                env={**env, **ceiling},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        assert child.stdin is not None
        with child.stdin:
            if process := processes.look_up(child.pid):
                self.pid, self._started = process.pid, process.started
                write_record(self._record_file, _ProcessRecord(process.pid, process.started))
                child.stdin.write(b"go\n")

    def wait(self, timeout: int) -> str:
        """What went wrong, to follow "it". Empty if it exited with 0."""
        deadline = time.monotonic() + timeout
        while not self._ends_within(LOOK_EVERY):
            if self._job.stopping.is_set():
                self.stop()
                raise Stopped
            if time.monotonic() > deadline:
                self.stop()
                return f"was stopped after {timeout} s (RUNNER_TIMEOUT)"
        with suppress(OSError, ValueError):
            if (status := int(self._exit.read_text())) <= 128:
                return f"exited with status {status}" if status else ""
        return "was killed"

    def stop(self) -> None:
        """With all that it started: an agent's commands run in process groups of their own."""
        if self.is_running:
            family = processes.family(self.pid)
            groups = {group for process in family if (group := _group_of(process.pid))}
            _signal(groups, signal.SIGTERM)
            deadline = time.monotonic() + GRACE
            while time.monotonic() < deadline and any(
                processes.is_running(process.pid, process.started) for process in family
            ):
                time.sleep(0.02)
            _signal(groups, signal.SIGKILL)
        if self._child:
            self._child.wait()

    def _ends_within(self, seconds: float) -> bool:
        if self._child:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(seconds)
            has_ended = self._child.returncode is not None
        elif self.is_running:
            time.sleep(seconds)
            has_ended = not self.is_running
        else:
            return True  # Long enough ago, perhaps, for its id to be another's.
        if has_ended and not self._exit.exists():
            _signal({self.pid}, signal.SIGKILL)
        return has_ended


def _group_of(pid: int) -> int | None:
    with suppress(ProcessLookupError):
        return os.getpgid(pid)
    return None


def _signal(groups: set[int], number: int) -> None:
    for group in groups:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)

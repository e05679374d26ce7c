"""A job, and its journal: a folder that lasts until the board has heard how the job ended."""

from __future__ import annotations

import hashlib
import shutil
import threading
from pathlib import Path
from typing import NamedTuple

from standup_client.base.typed import encode
from standup_client.runner.home import Home
from standup_client.runner.protocol import Item, JobSpec, Result
from standup_client.runner.records import read_record, write_record

PAUSED = Result("paused", "Stopped, with its work kept")

# Seconds in which no agent starts after a fault that is not the item's. The long one is for what
# only a person can mend, since they are notified of each try.
SHORT_REST = 300.0
LONG_REST = 3600.0

_SPEC_FILE = "order.json"
_RESULT_FILE = "result.json"
# Stands in for a spec that cannot be read, so that the job's program can still be stopped.
_UNREADABLE = JobSpec(id="", role="", session_id="", started_at=0, item=Item(0, 0, title=""))


class Stopped(Exception):
    """The job was called off, or the runner is stopping."""


class _Origin(NamedTuple):
    """What the journal adds to a job's spec."""

    board: str


class Job:
    def __init__(self, home: Home, folder: Path, spec: JobSpec, board_url: str) -> None:
        self.home = home
        self.folder = folder
        self.spec = spec
        self.board_url = board_url
        self.id = spec.id
        self.role = spec.role
        self.item = spec.item
        self.stopping = threading.Event()
        self.result = read_record(Result, folder / _RESULT_FILE)

    @classmethod
    def accept(cls, home: Home, spec: JobSpec, board_url: str) -> Job:
        """Begin the journal of a job that the board has just given out."""
        folder = home.jobs / hashlib.sha256(spec.id.encode()).hexdigest()[:12]
        write_record(folder / _SPEC_FILE, {**encode(spec), **encode(_Origin(board_url))})
        return cls(home, folder, spec, board_url)

    @classmethod
    def read_journals(cls, home: Home) -> list[Job]:
        """Read each job that has a journal. A damaged one belongs to no board."""
        jobs = []
        for path in sorted(home.jobs.glob(f"*/{_SPEC_FILE}")):
            spec = read_record(JobSpec, path)
            origin = read_record(_Origin, path)
            if spec and origin:
                jobs.append(cls(home, path.parent, spec, origin.board))
            else:
                jobs.append(cls(home, path.parent, _UNREADABLE, board_url=""))
        return jobs

    @property
    def scratch(self) -> Path:
        """Where its throwaway checkout goes, if it needs one."""
        return self.home.worktrees / f"scratch-{self.folder.name}"

    def save_result(self, result: Result) -> None:
        self.result = result
        write_record(self.folder / _RESULT_FILE, result)

    def raise_if_stopping(self) -> None:
        if self.stopping.is_set():
            raise Stopped

    def delete_journal(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

"""A job, and its journal: a folder that lasts until the board has heard how the job ended."""

from __future__ import annotations

import hashlib
import json
import shutil
import threading
from pathlib import Path
from typing import NamedTuple

from standup_client.files import write_atomically
from standup_client.runner.home import Home
from standup_client.shapes import Fields


class Result(NamedTuple):
    """Named as `finish_job` names them, but for the last."""

    outcome: str
    text: str = ""
    sha: str | None = None
    branch: str | None = None
    landed: str | None = None
    diff: str = ""
    transcript: str = ""
    test_run: str = ""
    denied: tuple[str, ...] = ()
    # No agent should be started before this time.
    rest_until: float = 0


PAUSED = Result("paused", "Stopped, with its work kept")


class Stopped(Exception):
    """The job was called off, or the runner is stopping."""


class Job:
    def __init__(self, home: Home, folder: Path, order: Fields) -> None:
        self.home, self.folder, self.order = home, folder, order
        self.id, self.role = order.text("id"), order.text("role")
        self.item = order.child("item")
        self.number = int(self.item.number("id"))
        self.stopping = threading.Event()
        self.result = Fields.read(str(folder / "result.json"))

    @classmethod
    def accept(cls, home: Home, order: Fields, board: str) -> Job:
        name = hashlib.sha256(order.text("id").encode()).hexdigest()[:12]
        job = cls(home, home.jobs / name, order)
        job.folder.mkdir(parents=True, exist_ok=True)
        job.save("order.json", {**order.raw, "board": board})
        return job

    @classmethod
    def journalled(cls, home: Home) -> list[Job]:
        orders = sorted(home.jobs.glob("*/order.json"))
        return [cls(home, path.parent, Fields.read(str(path))) for path in orders]

    @property
    def scratch(self) -> Path:
        """Where its throwaway checkout goes, if it needs one."""
        return self.home.worktrees / f"scratch-{self.folder.name}"

    def save(self, name: str, data: object) -> None:
        write_atomically(self.folder / name, json.dumps(data).encode())

    def conclude(self, result: Result) -> None:
        self.result = Fields(result._asdict())
        self.save("result.json", self.result.raw)

    def go_on(self) -> None:
        if self.stopping.is_set():
            raise Stopped

    def forget(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

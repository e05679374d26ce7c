"""The runner's worktrees. Work that has not landed is never deleted."""

from __future__ import annotations

import itertools
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from standup_client.base.errors import Failure, Unconfigured
from standup_client.git.checkout import find_checkout
from standup_client.git.run import GitFailure, try_git
from standup_client.runner import ignored
from standup_client.runner.home import Home
from standup_client.runner.job import Job
from standup_client.runner.process import Program
from standup_client.runner.records import read_record, write_record
from standup_client.runner.repo import MERGE, commit_of, contains, find_base, git

# git fails on meeting a worktree that another git has half made.
_worktree_lock = threading.Lock()


class _WorkspaceRecord(NamedTuple):
    """What the runner remembers of an item between its jobs."""

    # Of its folder, and of its branch after "worker/".
    name: str = ""
    base: str = ""
    session_id: str = ""
    # Where the work that was last put up for review leaves the base.
    fork: str = ""


class Workspace:
    """An item's branch and worktree. Its record tells them from leftovers of the same name."""

    def __init__(self, job: Job, base_branch: str) -> None:
        self._home = home = job.home
        # A new board counts from 1 again, so the number alone may be another item's.
        self._record_file = home.items / f"{job.item.id}-{job.item.created_at:.3f}.json"
        record = read_record(_WorkspaceRecord, self._record_file)
        self._is_ours = record is not None
        self._record = record or _WorkspaceRecord()
        self.base = find_base(home.root, base_branch, self._record.base)
        self.session_id = self._record.session_id
        self.fork = self._record.fork
        self._name = self._record.name or _free_name(home, job.item.id)
        self.branch = f"worker/{self._name}"
        self.folder = str(home.worktrees / self._name)
        # Where its ignored files go when they would otherwise be deleted or overwritten.
        self.kept_folder = home.kept / self._name

    def open(self, session_id: str) -> None:
        """Makes whatever is missing, and remembers whose session is at work here."""
        root = self._home.root
        self._save(
            self._record._replace(name=self._name, base=self.base.name, session_id=session_id)
        )
        if not os.path.lexists(self.folder):
            is_new = not commit_of(root, f"refs/heads/{self.branch}")
            start = ("-b", self.branch, self.base.tip) if is_new else (self.branch,)
            with _worktree_lock:
                if self._is_ours:
                    try_git(root, "worktree", "remove", self.folder)  # It was deleted by hand.
                git(root, "worktree", "add", "--quiet", self.folder, *start)
        _check_is_worktree(self.folder)
        leave_out(self._home, self.folder)

    def submit(self, sha: str) -> None:
        self.fork = git(self.folder, "merge-base", self.base.tip, sha)
        self._save(self._record._replace(fork=self.fork))

    def catch_up(self) -> None:
        """Conflicts stay in the files, for the worker."""
        message = f"Merge {self.base.name} into {self.branch}"
        # git heeds --no-overwrite-ignore only when it fast-forwards.
        ignored.move(ignored.in_the_way(self.folder, self.base.tip), self.folder, self.kept_folder)
        with suppress(GitFailure):
            git(self.folder, *MERGE, "--ff", "-m", message, self.base.tip)
        leave_out(self._home, self.folder)

    def uncommitted(self) -> list[str]:
        _check_is_worktree(self.folder)
        leave_out(self._home, self.folder)
        status = git(self.folder, "status", "--porcelain", "-unormal", "--ignore-submodules=none")
        merging = ["the merge that is in progress"] if commit_of(self.folder, "MERGE_HEAD") else []
        return (
            [line[3:] for line in status.splitlines()]
            + _stray_submodule_folders(self.folder)
            + merging
        )

    def describe_ignored(self) -> str:
        """Say which of its files are in no commit because git ignores them. Empty if none are."""
        paragraphs = []
        if os.path.lexists(self.folder):
            _check_is_worktree(self.folder)
            if names := ignored.describe(ignored.find(self.folder)):
                paragraphs.append(f"Not in the commit, because git ignores them:\n{names}")
        if names := ignored.describe(ignored.moved_to(self.kept_folder)):
            paragraphs.append(
                f"BaseMoved to {self.kept_folder}, because git ignored them and {self.base.name} "
                f"gained files in their place:\n{names}"
            )
        return "\n\n".join(paragraphs)

    def remove_if_landed(self, landed: str) -> bool:
        """Remove the worktree and branch, if that commit holds all but their ignored files."""
        root, ref = self._home.root, f"refs/heads/{self.branch}"
        if not self._is_ours:
            return True
        try:
            if os.path.lexists(self.folder):
                if self.uncommitted() or not contains(root, landed, commit_of(self.folder, "HEAD")):
                    return False
                ignored.move(ignored.find(self.folder), self.folder, self.kept_folder)
                with _worktree_lock:
                    git(root, "worktree", "remove", self.folder)
            if tip := commit_of(root, ref):
                if not contains(root, landed, tip):
                    return False
                with _worktree_lock:
                    git(root, "branch", "--quiet", "-D", self.branch)
        except (Failure, OSError):
            return False
        self._record_file.unlink()
        return True

    def _save(self, record: _WorkspaceRecord) -> None:
        write_record(self._record_file, record)
        self._record = record


def unlanded_worktrees(home: Home) -> list[Path]:
    records = (read_record(_WorkspaceRecord, path) for path in home.items.glob("*.json"))
    folders = (home.worktrees / record.name for record in records if record)
    return sorted(folder for folder in folders if folder.exists())


@contextmanager
def scratch(job: Job, commit: str) -> Iterator[str]:
    """A throwaway checkout. It is new, unless an agent that was adopted is at work in it."""
    folder = str(job.scratch)
    try:
        if not Program(job).is_running:
            drop_scratch(job)
            with _worktree_lock:
                git(job.home.root, "worktree", "add", "--quiet", "--detach", folder, commit)
        _check_is_worktree(folder)
        yield folder
    finally:
        drop_scratch(job)


def drop_scratch(job: Job) -> None:
    if job.scratch.exists():
        with _worktree_lock, suppress(GitFailure):
            git(job.home.root, "worktree", "remove", "--force", str(job.scratch))


def leave_out(home: Home, folder: str) -> None:
    """Removes the files that `.standupignore` names, in a way that git takes for no change."""
    rules = Path(home.root, ".standupignore")
    if not rules.exists():
        return
    if b"\0" in rules.read_bytes():  # git would match nothing, and say nothing.
        raise Unconfigured(f"{rules} is not UTF-8 text; save it as UTF-8")

    def listed(*options: str) -> set[str]:
        return set(git(folder, "ls-files", "-z", *options).split("\0")) - {""}

    def mark(option: str, paths: set[str]) -> None:
        git(folder, "update-index", option, "-z", "--stdin", stdin="".join(f"{p}\0" for p in paths))

    paths = listed("--cached", "--ignored", f"--exclude-from={rules}")
    paths -= {line.partition("\t")[2] for line in listed("--unmerged")}
    present = {path for path in paths if os.path.lexists(os.path.join(folder, path))}
    # What a worker has written at such a path is work, and must show as a change.
    mark("--no-skip-worktree", present)
    changed = present & listed("--modified")
    mark("--skip-worktree", paths - changed)
    for path in present - changed:
        with suppress(OSError):  # A submodule is a folder, and most folders are not empty.
            os.unlink(os.path.join(folder, path))
            os.removedirs(os.path.dirname(os.path.join(folder, path)))


def _stray_submodule_folders(folder: str) -> list[str]:
    """Submodules that are not checked out and yet hold files, of which git says nothing."""
    entries = git(folder, "ls-files", "--stage", "-z").split("\0")
    paths = [entry.partition("\t")[2] for entry in entries if entry.startswith("160000")]
    return [
        path
        for path in paths
        if any(Path(folder, path).glob("*")) and not Path(folder, path, ".git").exists()
    ]


def _free_name(home: Home, number: int) -> str:
    names = (f"item-{number}" + (f"-{n}" if n > 1 else "") for n in itertools.count(1))
    return next(
        name
        for name in names
        if not os.path.lexists(home.worktrees / name)
        and not os.path.lexists(home.kept / name)
        and not commit_of(home.root, f"refs/heads/worker/{name}")
    )


def _check_is_worktree(folder: str) -> None:
    """Or else git would act on the user's own checkout, which is around it."""
    checkout = find_checkout(folder)
    if checkout is None or checkout.root != os.path.realpath(folder):
        raise Failure(f"{folder} is no longer a worktree; move it away, and it is made again")

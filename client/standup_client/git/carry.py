"""Moving unfinished work to another machine, through the remote."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Collection
from typing import NamedTuple

from standup_client.base.errors import Failure
from standup_client.base.text import plain
from standup_client.git.changes import moved, status_of
from standup_client.git.checkout import Checkout, remote_of
from standup_client.git.excludes import exclude
from standup_client.git.run import git, try_git
from standup_client.git.snapshot import Snapshot

NETWORK_TIMEOUT = 60
MAX_NAMED = 10
_IDENTITY = {
    f"GIT_{role}_{part}": value
    for role in ("AUTHOR", "COMMITTER")
    for part, value in (("NAME", "standup"), ("EMAIL", "standup@localhost"))
}


class Handoff(NamedTuple):
    """Where parked work is. `ref` and `commit` name a snapshot on the remote."""

    reason: str | None = None
    path: str | None = None
    # None where git could not tell.
    dirty: int | None = None
    unpushed: int | None = None
    resets_at: float | None = None
    ref: str | None = None
    commit: str | None = None
    # Of the files that the snapshot lacks: the first few, and how many there are.
    left_behind: tuple[str, ...] = ()
    left_behind_count: int = 0


class Unsaved(NamedTuple):
    dirty: int
    unpushed: int


def handoff_of(snapshot: Snapshot) -> Handoff:
    return Handoff(
        ref=snapshot.ref,
        commit=snapshot.commit,
        left_behind=tuple(snapshot.left_behind),
        left_behind_count=snapshot.left_behind_count,
    )


def unsaved_work(root: str) -> Unsaved:
    status = status_of(root, in_submodules=True)
    unpushed = git(root, "rev-list", "--count", "HEAD", "--not", "--remotes") if status.head else 0
    return Unsaved(len(status.modified + status.untracked + status.nested), int(unpushed))


def make_snapshot(checkout: Checkout, session_id: str, written: Collection[str]) -> Snapshot:
    """One commit on top of HEAD, built in a copy of the index, which holds all that is dirty."""
    root = checkout.root
    status = status_of(root, in_submodules=True)
    taken = {*written, *moved(root, status.untracked)}.intersection(status.untracked)
    with tempfile.TemporaryDirectory() as folder:
        env = {**_IDENTITY, "GIT_INDEX_FILE": os.path.join(folder, "index")}
        if os.path.exists(index := os.path.join(checkout.git_dir, "index")):
            shutil.copy2(index, env["GIT_INDEX_FILE"])
        git(root, "add", "--update", env=env)
        git(
            root,
            "update-index",
            "--add",
            "--replace",
            "-z",
            "--stdin",
            stdin="\0".join(taken),
            env=env,
        )
        tree = git(root, "write-tree", env=env)
        parents = ("-p", status.head) if status.head else ()
        commit = git(
            root, "commit-tree", "--no-gpg-sign", *parents, "-m", "Parked work", tree, env=env
        )
    left_behind = status.nested + [path for path in status.untracked if path not in taken]
    named = [plain(path, 200) for path in left_behind[:MAX_NAMED]]
    return Snapshot(f"refs/standup/{_ref_name(session_id)}", commit, named, len(left_behind))


def push_snapshot(folder: str, snapshot: Snapshot) -> None:
    """`folder` is a worktree of the repo in which the snapshot was made, or its git folder."""
    options = ("--no-verify", "--no-follow-tags", "--recurse-submodules=no", "--force", "--")
    refspec = f"{snapshot.commit}:{snapshot.ref}"
    git(folder, "push", *options, _remote(folder), refspec, timeout=NETWORK_TIMEOUT)


def fetch_snapshot(checkout: Checkout, ref: str, commit: str) -> str:
    """The commit to restore. The names come from the board, so they are checked first."""
    if not (re.fullmatch(r"refs/standup/[\w-]+", ref) and re.fullmatch(r"[0-9a-f]{40,64}", commit)):
        raise Failure("the parked row does not name a snapshot that standup made")
    root, remote = checkout.root, _remote(checkout.root)
    if not try_git(root, "cat-file", "-t", commit):
        options = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--")
        git(root, "fetch", *options, remote, ref, timeout=NETWORK_TIMEOUT)
    if try_git(root, "cat-file", "-t", commit):
        return commit
    # The session has pushed a newer snapshot, of which the board has not heard.
    return git(root, "ls-remote", "--", remote, ref, timeout=NETWORK_TIMEOUT).partition("\t")[0]


def restore(checkout: Checkout, commit: str, folder: str, branch: str) -> None:
    """A new worktree on a new branch, with the snapshot's changes uncommitted again."""
    exclude(checkout, ["/.standup/"])
    git(checkout.root, "worktree", "add", "--no-track", "-b", branch, "--", folder, commit)
    if parent := try_git(folder, "rev-parse", "--verify", "--quiet", f"{commit}^"):
        git(folder, "reset", "--quiet", "--intent-to-add", parent, "--")


def free_branch(root: str, wanted: str) -> str:
    """The name that the work had, unless this clone has a branch of that name."""
    if wanted.startswith("-") or not try_git(root, "check-ref-format", "--branch", wanted):
        wanted = "resumed"
    used = git(root, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").split("\n")
    name = wanted
    while name in used:
        name = f"{wanted}-{os.urandom(2).hex()}"
    return name


def _remote(root: str) -> str:
    if remote := remote_of(root):
        return remote[0]
    raise Failure("this repo has no remote")


def _ref_name(session_id: str) -> str:
    if re.fullmatch(r"[A-Za-z0-9_-]+", session_id):
        return session_id
    return hashlib.sha256(session_id.encode(errors="replace")).hexdigest()[:32]

"""What a worktree has changed and not yet merged.

Only plumbing and `git status` are used: `git diff` takes `index.lock` even when asked not to.
"""

from __future__ import annotations

import hashlib
import os
import stat
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from standup_client.git.pulls import TRUNKS, Merge
from standup_client.git.run import git, try_git
from standup_client.git.tracking import holds_home

DIGEST_LENGTH = 12
DELETED = "0" * DIGEST_LENGTH
MAX_HASHED_FILES = 500
MAX_HASHED_SIZE = 2**20

# A partial clone would fetch each object that it lacks. Older git knows only the second name.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}


class Status(NamedTuple):
    head: str | None
    modified: list[str]
    untracked: list[str]
    # Submodules and other repos inside this one, whose work no commit here can hold.
    nested: list[str]


class _Change(NamedTuple):
    path: str
    before: str
    after: str


def status_of(root: str, in_submodules: bool = False) -> Status:
    # What a repo of dotfiles does not track is all the rest of its owner's files.
    untracked = "-uno" if holds_home(root) else "-uall"
    options = ("--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", untracked, "-z")
    ignored = f"--ignore-submodules={'none' if in_submodules else 'dirty'}"
    status = Status(None, [], [], [])
    for entry in git(root, "status", *options, ignored).split("\0"):
        if entry.startswith("# branch.oid ") and not entry.endswith("(initial)"):
            status = status._replace(head=entry.rpartition(" ")[2])
        elif entry.startswith(("1 ", "u ")):
            _, _, submodule, *_, path = entry.split(" ", 8 if entry[0] == "1" else 10)
            is_nested = in_submodules and submodule.startswith("S")
            (status.nested if is_nested else status.modified).append(path)
        elif entry.startswith("? ") and not _is_placeholder(root, entry[2:]):
            (status.nested if entry.endswith("/") else status.untracked).append(entry[2:])
    return status


def moved(root: str, untracked: list[str]) -> list[str]:
    """The untracked files that are tracked ones under a new name."""
    gone = _parse(git(root, "diff-files", "-z", "--diff-filter=D"))
    contents = {change.before for change in gone}
    candidates = _by_interest(untracked)[:MAX_HASHED_FILES] if contents else []
    return [path for path in candidates if digest(os.path.join(root, path)) in contents]


def unmerged(root: str, branch: str | None, merge: Merge | None = None) -> dict[str, str]:
    """Each path with a digest of its content. A row has room only for the first few hundred."""
    status = status_of(root)
    dirty = status.modified + _by_interest(status.untracked)
    files = dict.fromkeys(dirty, "")
    files.update((path, digest(os.path.join(root, path))) for path in dirty[:MAX_HASHED_FILES])
    if status.head:
        committed, landed = _history(root, status.head, _bases(root, branch), merge)
        files = {**dict.fromkeys(status.modified, ""), **committed, **files}
        files = {path: blob for path, blob in files.items() if (path, blob) not in landed}
    generated = _generated(root, list(files)[: 4 * MAX_HASHED_FILES])
    return {path: blob for path, blob in files.items() if path not in generated}


def digest(path: str) -> str:
    """The start of the id that git would give this content, or "" where that is not known."""
    try:
        info = os.lstat(path)
        if not stat.S_ISREG(info.st_mode) or info.st_size > MAX_HASHED_SIZE:
            return ""
        with open(path, "rb") as file:
            content = file.read()
    except OSError as error:
        return DELETED if isinstance(error, FileNotFoundError) else ""
    blob = b"blob %d\0%b" % (len(content), content)
    return hashlib.sha1(blob, usedforsecurity=False).hexdigest()[:DIGEST_LENGTH]


def _is_placeholder(root: str, path: str) -> bool:
    """Whether an untracked file only holds a name that a sandbox keeps its commands from writing.

    While a command runs, each is an empty read-only file, and to the command itself a device.
    """
    # They are hidden or at the top, which spares a look at each file of an unignored build.
    if "/" in path and "/." not in f"/{path}":
        return False
    try:
        info = os.lstat(os.path.join(root, path))
    except OSError as error:
        # The command has ended since git looked.
        return isinstance(error, FileNotFoundError)
    is_read_only = not info.st_mode & stat.S_IWUSR
    return stat.S_ISCHR(info.st_mode) or (info.st_size == 0 and is_read_only)


def _by_interest(untracked: list[str]) -> list[str]:
    """Crowded folders last: they are mostly builds and dependencies that nobody has ignored."""
    crowds = Counter(path.partition("/")[0] for path in untracked)
    return sorted(untracked, key=lambda path: crowds[path.partition("/")[0]])


def _bases(root: str, branch: str | None) -> tuple[str, ...]:
    """The commits that count as merged: the remote's trunk, and the local one from a branch."""
    remote = [f"refs/remotes/origin/{name}" for name in ("HEAD", *TRUNKS)]
    listing = git(
        root, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", *remote, "refs/heads"
    )
    rows = [line.split(" ") for line in listing.split("\n") if line]
    commits = {name: commit for name, commit, _ in rows}
    default = [target.removeprefix("refs/remotes/origin/") for _, _, target in rows if target]
    trunks = [name for name in (*default, *TRUNKS) if f"refs/heads/{name}" in commits]
    bases = [commits[name] for name in remote if name in commits][:1]
    if trunks and (trunks[0] != branch or not bases):
        bases.append(commits[f"refs/heads/{trunks[0]}"])
    return tuple(dict.fromkeys(bases))


@lru_cache(maxsize=32)
def _history(
    root: str, head: str, bases: tuple[str, ...], merge: Merge | None
) -> tuple[dict[str, str], frozenset[tuple[str, str]]]:
    """What is committed since the fork, and every version of those files that has landed."""
    fork = try_git(root, "merge-base", head, *bases) if bases else ""
    if not fork:
        return {}, frozenset()
    changes = _diff(root, fork, head)
    landed = {(change.path, change.before) for change in changes}
    paths = [change.path for change in changes[:MAX_HASHED_FILES]]
    for base in bases:
        landed.update((change.path, change.after) for change in _diff(root, fork, base))
        # A squash leaves no commit in common, and the file may have changed again since.
        commits = git(root, "rev-list", "--first-parent", "-n", "500", f"{fork}..{base}")
        if paths and commits:
            options = ("--stdin", "--no-commit-id", "-m", "-r", "-z", "--no-renames")
            log = try_git(
                root, "diff-tree", *options, "--", *paths, stdin=f"{commits}\n", env=_OFFLINE
            )
            landed.update((change.path, change.after) for change in _parse(log))
    if merge and (tip := _merged_tip(root, merge, f"{fork}..{head}")):
        landed.update((change.path, change.after) for change in _diff(root, fork, tip))
    return {change.path: change.after for change in changes}, frozenset(landed)


def _merged_tip(root: str, merge: Merge, commits: str) -> str:
    """A tip that was never fetched was made on the forge, or by an earlier branch of this name."""
    known = try_git(
        root, "rev-parse", "--verify", "--quiet", f"{merge.head}^{{commit}}", env=_OFFLINE
    )
    return known or try_git(
        root, "rev-list", "--first-parent", "-n1", f"--until={merge.at}", commits
    )


def _diff(root: str, old: str, new: str) -> list[_Change]:
    if old == new:
        return []
    return list(
        _parse(try_git(root, "diff-tree", "-r", "-z", "--no-renames", old, new, env=_OFFLINE))
    )


def _parse(raw: str) -> Iterator[_Change]:
    fields = raw.split("\0")
    for summary, path in zip(fields[::2], fields[1::2]):
        before, after = summary.split(" ")[2:4]
        yield _Change(path, before[:DIGEST_LENGTH], after[:DIGEST_LENGTH])


def _generated(root: str, paths: list[str]) -> set[str]:
    if not paths:
        return set()
    answer = try_git(
        root, "check-attr", "-z", "--stdin", "linguist-generated", stdin="\0".join(paths)
    )
    fields = answer.split("\0")
    return {path for path, value in zip(fields[::3], fields[2::3]) if value in ("set", "true")}

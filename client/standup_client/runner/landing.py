"""Moving the base branch forward, without losing anything of the user's."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from standup_client.base.errors import Failure
from standup_client.base.text import plain
from standup_client.git.checkout import Checkout, branch_of, find_checkout, same_repo
from standup_client.git.run import GitFailure, try_git
from standup_client.runner.repo import MERGE, Base, commit_of, contains, git

# The files that name a branch which a rebase or a bisection will come back to.
_FILES_NAMING_A_BRANCH = {
    "rebase-merge/head-name": "rebase",
    "rebase-merge/update-refs": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisection",
}
_FILES_OF_UNFINISHED_WORK = {
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
    "rebase-apply": '"git am"',
}


class BaseMoved(Exception):
    """The base is no longer what the merge was made on."""


class MergeBlocked(Failure):
    """Only the user can clear the way."""


def advance(root: str, base: Base, commit: str) -> None:
    """The local branch, and with it any checkout that is on it."""
    _check_is_forward(root, base, commit)
    checkouts = _checkouts(root)
    for checkout in checkouts:
        for work in _unfinished(checkout, base):
            raise MergeBlocked(f"Finish the {work} on {base.name} in {checkout.root}")
    _check_unmoved(root, base)
    on_base = [checkout.root for checkout in checkouts if branch_of(checkout) == base.name]
    if len(on_base) > 1:
        raise MergeBlocked(f"Keep {base.name} checked out in only one of {', '.join(on_base)}")
    try:
        if on_base:
            git(on_base[0], *MERGE, "--ff-only", commit)
        else:
            git(root, "update-ref", "-m", "standup runner", base.ref, commit, base.local)
    except GitFailure as failure:
        _check_unmoved(root, base)
        if on_base and (paths := _in_the_way(on_base[0], commit)):
            raise MergeBlocked(
                plain(f"Commit or move your changes to {', '.join(paths)}")
            ) from None
        raise MergeBlocked(f"{base.name} could not be moved: {failure}") from None


def fetch(root: str, name: str) -> None:
    """The pattern lets the remote be without that branch yet."""
    refspec = f"+refs/heads/{name}*:refs/remotes/origin/{name}*"
    git(root, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "origin", refspec)


def push(root: str, base: Base, commit: str) -> None:
    """The lease holds the remote to where it was, and the commit descends from there."""
    _check_is_forward(root, base, commit)
    _check_unmoved(root, base)
    lease = f"--force-with-lease={base.ref}:{base.remote}"
    try:
        git(root, "push", "--quiet", "--no-follow-tags", lease, "origin", f"{commit}:{base.ref}")
    except GitFailure:
        with suppress(GitFailure):
            fetch(root, base.name)
        if commit_of(root, f"refs/remotes/origin/{base.name}") != base.remote:
            raise BaseMoved from None
        raise


def _checkouts(root: str) -> list[Checkout]:
    """Where the first has its git folder elsewhere, as a submodule has, git lists that instead."""
    lines = git(root, "worktree", "list", "--porcelain").split("\n")
    first, *linked = (line.partition(" ")[2] for line in lines if line.startswith("worktree "))
    paths = [root, try_git(first, "rev-parse", "--show-toplevel") or first, *linked]
    own = find_checkout(root)
    return sorted({each for each in map(find_checkout, paths) if each and same_repo(each, own)})


def _check_is_forward(root: str, base: Base, commit: str) -> None:
    """Neither `update-ref` nor a push with a lease would refuse."""
    if not contains(root, commit, base.tip):
        raise Failure(f"moving {base.name} to {commit:.10} would drop commits")


def _check_unmoved(root: str, base: Base) -> None:
    if commit_of(root, base.ref) != base.local:
        raise BaseMoved


def _in_the_way(folder: str, commit: str) -> list[str]:
    def changed(*arguments: str) -> set[str]:
        return set(git(folder, "diff", "--name-only", "--no-renames", "-z", *arguments).split("\0"))

    added = {p for p in changed("--diff-filter=A", "HEAD", commit) if Path(folder, p).exists()}
    return sorted((changed("HEAD", commit) & changed("HEAD") | added) - {""})


def _unfinished(checkout: Checkout, base: Base) -> Iterator[str]:
    for name, work in _FILES_NAMING_A_BRANCH.items():
        with suppress(OSError):
            branches = Path(checkout.git_dir, name).read_text("utf-8", "replace").split()
            if base.ref in branches or base.name in branches:
                yield work
    if branch_of(checkout) == base.name:
        yield from (
            w
            for name, w in _FILES_OF_UNFINISHED_WORK.items()
            if Path(checkout.git_dir, name).exists()
        )

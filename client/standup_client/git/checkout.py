"""Which worktree and repo a path is in. Mostly from git's files, which is quicker than asking."""

from __future__ import annotations

import os
from typing import NamedTuple

from standup_client.config import host_name
from standup_client.git.remotes import identity_of
from standup_client.git.run import try_git
from standup_client.text import plain


class Checkout(NamedTuple):
    root: str
    git_dir: str
    common_dir: str

    @property
    def main_root(self) -> str:
        """The first worktree, or this one where the repo is bare or a submodule."""
        folder, name = os.path.split(self.common_dir)
        return folder if name == ".git" else self.root


class Place(NamedTuple):
    """Named as the board names them, so that `_asdict` is part of a request."""

    repo: str
    repo_id: str
    path: str
    active_branch: str | None


def find_checkout(path: str) -> Checkout | None:
    folder = os.path.realpath(path)
    while True:
        git_dir = os.path.join(folder, ".git")
        if pointer := _first_line(git_dir).removeprefix("gitdir: "):
            git_dir = os.path.realpath(os.path.join(folder, pointer))
        if os.path.lexists(os.path.join(git_dir, "HEAD")):
            common = os.path.join(git_dir, _first_line(os.path.join(git_dir, "commondir")))
            return Checkout(folder, git_dir, os.path.realpath(common))
        if folder == os.path.dirname(folder):
            return None
        folder = os.path.dirname(folder)


def same_repo(a: Checkout | None, b: Checkout | None) -> bool:
    return a is not None and b is not None and a.common_dir == b.common_dir


def place_of(path: str) -> Place:
    checkout = find_checkout(path)
    if checkout is None:
        folder = plain(os.path.realpath(path))
        return Place(_name(folder), plain(f"{host_name()}:{folder}"), folder, None)
    repo_id, branch = plain(_identity(checkout)), branch_of(checkout)
    return Place(_name(repo_id), repo_id, plain(checkout.root), branch and plain(branch))


def branch_of(checkout: Checkout) -> str | None:
    head = _first_line(os.path.join(checkout.git_dir, "HEAD")).removeprefix("ref: ")
    if head in ("refs/heads/.invalid", ""):  # A reftable repo keeps HEAD elsewhere.
        head = try_git(checkout.root, "symbolic-ref", "--quiet", "HEAD")
    return head.removeprefix("refs/heads/") if head.startswith("refs/heads/") else None


def remote_of(root: str) -> tuple[str, str] | None:
    """The name and URL of `origin`, or else of the first remote."""
    lines = [line.partition("\t") for line in try_git(root, "remote", "-v").split("\n")]
    urls = {name: rest.partition(" (fetch)")[0] for name, _, rest in lines if " (fetch)" in rest}
    name = "origin" if "origin" in urls else next(iter(urls), "")
    return (name, urls[name]) if name else None


def worktrees_of(root: str) -> list[tuple[str, str | None]]:
    """Each worktree's path and branch."""
    found = []
    for block in try_git(root, "worktree", "list", "--porcelain").split("\n\n"):
        facts = dict(line.partition(" ")[::2] for line in block.split("\n"))
        if "worktree" in facts and "bare" not in facts and "prunable" not in facts:
            branch = facts.get("branch", "").removeprefix("refs/heads/")
            found.append((facts["worktree"], branch or None))
    return found


def _identity(checkout: Checkout, hops: int = 3) -> str:
    remote = remote_of(checkout.root)
    if remote is None or not hops:
        return f"{host_name()}:{checkout.common_dir}"
    if identity := identity_of(remote[1]):
        return identity
    target = os.path.realpath(os.path.join(checkout.main_root, remote[1].removeprefix("file://")))
    source = find_checkout(target)
    if source and target in (source.root, source.git_dir):
        return _identity(source, hops - 1)  # A clone of a checkout is that checkout's repo.
    return f"file:{target}"


def _name(identity: str) -> str:
    last = identity.removesuffix(".git").rstrip("/").removesuffix("/.bare").rpartition("/")[2]
    return last.strip() or "/"


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except OSError:
        return ""

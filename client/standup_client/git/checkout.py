"""Which worktree and repo a path is in. Mostly from git's files, which is quicker than asking."""

from __future__ import annotations

import os
import zlib
from typing import NamedTuple, TypedDict

from standup_client.base.files import modified_at
from standup_client.base.system import host_name
from standup_client.base.text import plain
from standup_client.git import tracking
from standup_client.git.identity import Settings
from standup_client.git.remotes import identity_of
from standup_client.git.run import try_git

# How many local clones of clones are followed to their source.
MAX_HOPS = 3
MAX_REMOTES = 20


class Checkout(NamedTuple):
    root: str
    git_dir: str
    common_dir: str

    @property
    def main_root(self) -> str:
        """The first worktree, or this one where the repo is bare or a submodule."""
        folder, name = os.path.split(self.common_dir)
        return folder if name == ".git" else self.root


class Clone(TypedDict):
    """What lets the board follow a repo when its identity changes."""

    # A digest that stays the same when the clone is moved or given another remote.
    id: str
    # When it was last configured or moved, by this machine's clock.
    changed_at: float
    # The identities that this same repo has had, or would have with git set up less well.
    former_ids: list[str]
    # Digests of the identities of its other remotes.
    other_remotes: list[str]
    has_origin: bool
    # Why the identity cannot be told, in words for the user.
    doubt: str | None


class Place(NamedTuple):
    """Named as the board names them, so that `_asdict` is part of a request."""

    repo: str
    repo_id: str
    path: str
    active_branch: str | None
    clone: Clone | None = None


def find_checkout(path: str) -> Checkout | None:
    """The worktree that a folder is part of. One that it ignores or does not track is in none."""
    folder = os.path.realpath(path)
    checkout = _enclosing(folder)
    if checkout and tracking.covers(checkout.root, checkout.git_dir, folder):
        return checkout
    return None


def enclosing_checkout(path: str) -> Checkout | None:
    """The project that git acts on from a folder, tracked or not.

    A repo at HOME counts only for the folders that it tracks.
    """
    checkout = _enclosing(os.path.realpath(path))
    if checkout and tracking.holds_home(checkout.root):
        return find_checkout(path)
    return checkout


def _enclosing(folder: str) -> Checkout | None:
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
    """A project's untracked or ignored folder is a place of its own, in the project's repo."""
    folder = os.path.realpath(path)
    checkout = enclosing_checkout(folder)
    if checkout is None:
        return Place(_name(plain(folder)), _local_id(folder), plain(folder), None)
    if tracking.covers(checkout.root, checkout.git_dir, folder):
        folder = checkout.root
    repo_id, clone = _identify(checkout)
    branch = branch_of(checkout)
    return Place(_name(repo_id), repo_id, plain(folder), branch and plain(branch), clone)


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


def _identify(checkout: Checkout, hops: int = MAX_HOPS) -> tuple[str, Clone]:
    settings = Settings(checkout.root)
    repo_id, doubt = _local_id(checkout.common_dir), None
    # It was a plain folder before `git init`, and had no remote after it.
    former_ids = [_local_id(checkout.main_root), repo_id]
    if not settings.is_readable:
        doubt = 'git cannot read its settings; "git status" shows why'
    elif settings.main_remote and hops:
        remote = settings.resolve(settings.urls[settings.main_remote])
        repo_id, doubt = remote.identity or "", remote.doubt
        target = os.path.join(checkout.main_root, remote.url.removeprefix("file://"))
        literal_id = identity_of(remote.url) or f"file:{os.path.realpath(target)}"
        if not repo_id and (source := _checkout_at(target)):
            return _identify(source, hops - 1)  # A clone of a checkout is that checkout's repo.
        repo_id = plain(repo_id or literal_id)
        former_ids.append(plain(literal_id))
    others = [url for name, url in settings.urls.items() if name != settings.main_remote]
    other_ids = [settings.resolve(url).identity for url in others[:MAX_REMOTES]]
    return repo_id, Clone(
        id=_clone_id(checkout),
        changed_at=_changed_at(checkout),
        former_ids=[former for former in former_ids if former != repo_id],
        other_remotes=[_digest(other) for other in other_ids if other],
        has_origin="origin" in settings.urls,
        doubt=doubt and plain(doubt),
    )


def _checkout_at(path: str) -> Checkout | None:
    """The checkout whose root or git folder this is."""
    path = os.path.realpath(path)
    checkout = _enclosing(path)
    return checkout if checkout and path in (checkout.root, checkout.git_dir) else None


def _local_id(path: str) -> str:
    return plain(f"{host_name()}:{path}")


def _clone_id(checkout: Checkout) -> str:
    """Survives a move, and differs for a new clone that reuses the path and the inode.

    git writes `description` once, when it makes the repo.
    """
    made_at = modified_at(os.path.join(checkout.common_dir, "description"))
    try:
        inode = os.stat(checkout.common_dir).st_ino
    except OSError:
        inode = 0
    return _digest(str(inode)) + _digest(str(made_at or _local_id(checkout.common_dir)))


def _changed_at(checkout: Checkout) -> float:
    """Renaming a folder changes its ctime."""
    try:
        paths = (checkout.main_root, os.path.join(checkout.common_dir, "config"))
        return max(os.stat(path).st_ctime for path in paths)
    except OSError:
        return 0


def _digest(text: str) -> str:
    return f"{zlib.crc32(text.encode(errors='replace')):08x}"


def _name(identity: str) -> str:
    last = identity.removesuffix(".git").rstrip("/").removesuffix("/.bare").rpartition("/")[2]
    return last.strip() or "/"


def _first_line(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.readline(4096)).strip()
    except OSError:
        return ""

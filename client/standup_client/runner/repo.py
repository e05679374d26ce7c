"""The user's repo, and the branch that work starts from and lands on."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from standup_client.base.errors import Unconfigured
from standup_client.git import run
from standup_client.git.checkout import branch_of, find_checkout
from standup_client.git.run import try_git

# A checkout may be long, and Ctrl-C must not cut one in half.
git = partial(run.git, timeout=600, sheltered=True)

# However git is configured, it spares uncommitted and ignored files, and shows conflicts.
MERGE = (
    *("merge", "--quiet", "--no-edit", "--no-squash"),
    *("--no-autostash", "--no-overwrite-ignore", "--no-rerere-autoupdate"),
)


class Base(NamedTuple):
    name: str
    # Each is a commit, or empty where there is no such branch.
    local: str
    remote: str
    # The local one, unless it is merely behind.
    tip: str

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.name}"

    def has(self, root: str, commit: str) -> bool:
        return any(contains(root, tip, commit) for tip in (self.local, self.remote) if tip)


def find_base(root: str, wanted: str, begun_on: str = "") -> Base:
    """Work stays with the branch that it was begun on, for as long as there is one."""
    checkout = find_checkout(root)
    current = checkout and branch_of(checkout)
    for name in [begun_on, wanted] if wanted else [begun_on, "main", "master", current]:
        if name and (base := _read_base(root, name)):
            return base
    if not commit_of(root, "HEAD"):
        raise Unconfigured("this repo has no commit to start from; make a first one")
    problem = f"there is no branch {wanted}" if wanted else "there is no main or master branch"
    raise Unconfigured(f"{problem}; set RUNNER_BASE_BRANCH in .standup/runner.env")


def commit_of(folder: str, name: str) -> str:
    return try_git(folder, "rev-parse", "--verify", "--quiet", f"{name}^{{commit}}")


def contains(root: str, commit: str, ancestor: str) -> bool:
    return commit == ancestor or not git(root, "rev-list", "-1", ancestor, f"^{commit}", "--")


def _read_base(root: str, name: str) -> Base | None:
    local = commit_of(root, f"refs/heads/{name}")
    remote = commit_of(root, f"refs/remotes/origin/{name}")
    is_behind = not local or (remote and contains(root, remote, local))
    return Base(name, local, remote, remote if is_behind else local) if local or remote else None

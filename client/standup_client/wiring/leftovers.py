"""What `uninstall` leaves, because `init` did not make it or other repos may need it."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from standup_client.agents.registry import ADAPTERS
from standup_client.base import config
from standup_client.git.checkout import remote_of
from standup_client.wiring.accounts import command_for
from standup_client.wiring.hooks import is_wired
from standup_client.wiring.launcher import launcher_link, typed_name
from standup_client.wiring.project import Project

_SNAPSHOTS = "refs/standup/*"


class Leftover(NamedTuple):
    what: str
    # It works as pasted into the shell that ran `uninstall`.
    command: str


def find_leftovers(project: Project) -> list[Leftover]:
    """Lists them in an order in which their commands work: the `standup` link goes last."""
    return [*_other_accounts(), *_runner_folder(project), *_snapshots(project), *_on_machine()]


def _other_accounts() -> Iterator[Leftover]:
    for adapter in ADAPTERS.values():
        for account in adapter.accounts():
            if account.prefix and is_wired(account.settings_file):
                what = (
                    f"The hooks in {adapter.title}'s other folder, {account.settings_file.parent}"
                )
                yield Leftover(what, command_for("uninstall", adapter, account))


def _runner_folder(project: Project) -> Iterator[Leftover]:
    folder = project.main_root / ".standup"
    if not folder.is_dir():
        return
    steps = [f"{typed_name()} runner stop"]
    for worktree in project.worktrees():
        if worktree.is_relative_to(folder):
            # Git refuses while it holds uncommitted work, which keeps the last step from running.
            steps.append(_git(project, "worktree", "remove", str(worktree)))
    steps.append(_remove(folder))
    yield Leftover("The runner's folder, with its worktrees and resumed work", " && ".join(steps))


def _snapshots(project: Project) -> Iterator[Leftover]:
    """The remote is not asked which it has, since that may need a password or a network."""
    remote = remote_of(str(project.root))
    if remote is None:
        return
    name, _ = remote
    yield Leftover(
        f"Any snapshots of parked work on the remote {name}. This only lists them",
        _git(project, "ls-remote", "--", name, _SNAPSHOTS),
    )
    # No clone has such refs of its own, so pruning takes them all.
    prune = ("push", "--prune", "--no-follow-tags", "--", name, f"{_SNAPSHOTS}:{_SNAPSHOTS}")
    yield Leftover("This deletes all of those, your teammates' too", _git(project, *prune))


def _on_machine() -> Iterator[Leftover]:
    saved = config.load(env={})
    if saved.token:
        yield Leftover(f"This machine's login to {saved.url}", f"{typed_name()} logout")

    state = Path(config.state_folder())
    if state.is_dir():
        command = f"{typed_name()} relay stop && {_remove(state)}"
        yield Leftover("The relay's state and log", command)

    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "standup")
    if (data / "standup.db").exists():
        what = "The database and secret of the board on this machine. Stop the board first"
        yield Leftover(what, _remove(data))

    link = launcher_link()
    if link.is_symlink() and link.readlink().match("client/standup"):
        yield Leftover("The link that makes standup a command", shlex.join(["rm", str(link)]))


def _git(project: Project, *arguments: str) -> str:
    return shlex.join(["git", "-C", str(project.main_root), *arguments])


def _remove(folder: Path) -> str:
    return shlex.join(["rm", "-rf", str(folder.absolute())])

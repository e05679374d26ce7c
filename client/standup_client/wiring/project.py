"""The folder that is being wired, and what git makes of the files in it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from standup_client.git.checkout import enclosing_checkout, same_repo, worktrees_of
from standup_client.git.excludes import exclude, include_again
from standup_client.git.run import try_git


class Project:
    """The worktree around the current folder, or that folder where it is in no repo."""

    def __init__(self) -> None:
        self._checkout = checkout = enclosing_checkout(".")
        self.root = Path(checkout.root) if checkout else Path.cwd()
        self.main_root = Path(checkout.main_root) if checkout else self.root

    @property
    def is_home(self) -> bool:
        """There, a project's settings files are the user's own."""
        return self.root == Path.home().resolve()

    def worktrees(self) -> list[Path]:
        listed = worktrees_of(str(self.root)) if self._checkout else []
        return list(dict.fromkeys([self.root, self.main_root, *(Path(path) for path, _ in listed)]))

    def is_tracked(self, path: Path) -> bool:
        return self._lists(path)

    def is_ignored(self, path: Path) -> bool:
        return self._lists(path, "--others", "--ignored", "--exclude-standard")

    def hide(self, paths: Iterable[Path]) -> None:
        if self._checkout:
            exclude(self._checkout, [f"/{name}" for _, name in self._names(paths)])

    def reveal(self, paths: Iterable[Path]) -> None:
        if self._checkout:
            include_again(self._checkout, [f"/{name}" for _, name in self._names(paths)])

    def _lists(self, path: Path, *options: str) -> bool:
        names = self._names([path])
        return any(try_git(root, "ls-files", *options, "--", str(name)) for root, name in names)

    def _names(self, paths: Iterable[Path]) -> Iterator[tuple[str, Path]]:
        """As this repo's worktrees know them. A link gives a file a second name."""
        for path in paths:
            folder = Path(os.path.realpath(path.parent))
            for name in dict.fromkeys([folder / path.name, Path(os.path.realpath(path))]):
                checkout = enclosing_checkout(str(name.parent))
                if checkout and same_repo(checkout, self._checkout):
                    yield checkout.root, name.relative_to(checkout.root)

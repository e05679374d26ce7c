"""What `uninstall` does."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from standup_client.agents.adapter import Adapter, Scope
from standup_client.agents.registry import ADAPTERS
from standup_client.base.errors import Failure
from standup_client.wiring.hookfile import HookFile, open_hook_file
from standup_client.wiring.hooks import is_shared, is_wired
from standup_client.wiring.jsonfile import JsonFile
from standup_client.wiring.mcp import remove_mcp
from standup_client.wiring.project import Project
from standup_client.wiring.skill import remove_skill, skill_file


class Uninstaller:
    """A file that cannot be read is one of the `problems`, and holds up no other."""

    def __init__(self, project: Project, adapters: Sequence[Adapter]) -> None:
        self._project, self._adapters = project, adapters
        self.changed: dict[Path, None] = {}
        self.problems: dict[str, None] = {}

    def run(self, scope: Scope) -> None:
        # All worktrees share one list of files kept out of git, so they are unwired together.
        worktrees = self._project.worktrees()
        for root in worktrees if scope is Scope.LOCAL else [self._project.root]:
            adapters = [each for each in self._adapters if _is_at(scope, each, root)]
            freed = [*self._hooks(scope, root, adapters), *self._tools(scope, root, adapters)]
            freed += self._skills(scope, root)
            if scope is not Scope.GLOBAL:
                self._project.reveal(freed)
        for path in self.changed:
            _remove_empty_folders(path, {Path.home(), *worktrees})

    def _hooks(self, scope: Scope, root: Path, adapters: list[Adapter]) -> Iterator[Path]:
        for adapter in adapters:
            with self._noting_problems():
                file = open_hook_file(adapter, adapter.settings_file(scope, root))
                file.unwire()
                yield self._save(file)

    def _tools(self, scope: Scope, root: Path, adapters: list[Adapter]) -> Iterator[Path]:
        with self._noting_problems():
            for file in remove_mcp(scope, root, adapters):
                if scope is not Scope.LOCAL or not self._project.is_tracked(file.path):
                    yield self._save(file)

    def _skills(self, scope: Scope, root: Path) -> Iterator[Path]:
        scopes = [scope] if scope is Scope.GLOBAL else [Scope.LOCAL, Scope.SHARED]
        needed = {
            skill_file(adapter, scope, root)
            for adapter in ADAPTERS.values()
            if any(is_wired(adapter.settings_file(other, root)) for other in scopes)
        }
        for path in {skill_file(adapter, scope, root) for adapter in self._adapters} - needed:
            committed = scope is Scope.LOCAL and path.exists() and self._project.is_tracked(path)
            if not committed and remove_skill(path):
                self.changed[path] = None
            yield path

    def _save(self, file: HookFile | JsonFile) -> Path:
        if file.is_changed:
            file.save()
            self.changed[file.path] = None
        return file.path

    @contextlib.contextmanager
    def _noting_problems(self) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            self.problems[str(failure)] = None


def _is_at(scope: Scope, adapter: Adapter, root: Path) -> bool:
    """False where the agent's one file in a project is wired for the other scope."""
    path = adapter.settings_file(scope, root)
    return scope is Scope.GLOBAL or not is_wired(path) or is_shared(path) == (scope is Scope.SHARED)


def _remove_empty_folders(path: Path, limits: set[Path]) -> None:
    with contextlib.suppress(OSError):
        for folder in path.parents:
            if folder in limits or limits.isdisjoint(folder.parents):
                return
            folder.rmdir()

"""What `init` does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from standup_client.agents.adapter import Adapter, Scope
from standup_client.agents.registry import ADAPTERS
from standup_client.wiring.hookfile import HookFile, open_hook_file
from standup_client.wiring.hooks import is_shared
from standup_client.wiring.jsonfile import JsonFile
from standup_client.wiring.launcher import hook_command
from standup_client.wiring.mcp import add_mcp
from standup_client.wiring.project import Project
from standup_client.wiring.skill import add_skill, skill_file

_IN_GIT = 'it is in git. Use "standup init --global", or --shared to wire it for the whole team'


class Placed(NamedTuple):
    what: str
    path: Path
    # Why the file was left without it.
    refusal: str = ""


class Installer:
    def __init__(self, project: Project, scope: Scope, adapters: Sequence[Adapter]) -> None:
        self._project, self._scope, self._adapters = project, scope, adapters
        self._local = scope is Scope.LOCAL
        # Some agents look in the main checkout, also from a linked worktree.
        roots = [project.root, project.main_root] if self._local else [project.root]
        self._roots = list(dict.fromkeys(roots))
        self._written: list[Path] = []

    def run(self) -> list[Placed]:
        # Every edit is tried before any is saved. Then each is made afresh: two may share a file.
        list(self._edits())
        try:
            placed = [self._save(what, file) for what, file in self._edits()]
            placed += self._skills()
        finally:
            if self._local:
                self._project.hide(self._written)
            elif self._scope is Scope.SHARED:
                self._project.reveal(self._written)
        return list(dict.fromkeys(placed))

    def _edits(self) -> Iterator[tuple[str, HookFile | JsonFile]]:
        scope = self._scope
        for root in self._roots:
            agents = []
            for adapter in self._adapters:
                file = open_hook_file(adapter, adapter.settings_file(scope, root))
                if not (self._local and is_shared(file.path)):
                    file.wire(hook_command(adapter.name, scope is Scope.SHARED))
                    agents.append(adapter)
                yield adapter.title, file
            for servers in add_mcp(scope, root, agents):
                yield "MCP tools", servers

    def _save(self, what: str, file: HookFile | JsonFile) -> Placed:
        if self._local and (is_shared(file.path) or self._project.is_tracked(file.path)):
            return Placed(what, file.path, _IN_GIT if file.is_changed else "")
        file.save()
        self._written.append(file.path)
        return Placed(what, file.path)

    def _skills(self) -> Iterator[Placed]:
        roots = {
            skill_file(adapter, self._scope, root): root
            for root in self._roots
            for adapter in self._adapters
        }
        for path, root in roots.items():
            if self._local and path.exists() and self._is_the_teams(path, root):
                yield Placed("The skill", path)
            elif add_skill(path):
                self._written.append(path)
                yield Placed("The skill", path)
            else:
                yield Placed("The skill", path, "the one there is your own")

    def _is_the_teams(self, skill: Path, root: Path) -> bool:
        """It is committed, or is about to be with the rest of a shared wiring."""
        return self._project.is_tracked(skill) or any(
            is_shared(adapter.settings_file(Scope.SHARED, root))
            for adapter in ADAPTERS.values()
            if skill_file(adapter, Scope.SHARED, root) == skill
        )

"""init and uninstall."""

from __future__ import annotations

import argparse
import contextlib
from pathlib import Path

from standup_client import config
from standup_client.agents import ADAPTERS
from standup_client.agents.adapter import Scope
from standup_client.commands.running import Parser, show, warn
from standup_client.git.checkout import Checkout, find_checkout
from standup_client.git.excludes import exclude, include_again
from standup_client.git.run import try_git
from standup_client.items.wiring import add_mcp, remove_mcp
from standup_client.wiring.hooks import add_hooks, remove_hooks, wired_commands
from standup_client.wiring.jsonfile import JsonFile
from standup_client.wiring.launcher import hook_command, link_launcher
from standup_client.wiring.skill import add_skill, skill_file


def init(parser: Parser) -> int:
    args = _parse(parser)
    scope, (root, checkout) = args.scope or Scope.LOCAL, _project()
    adapters = [ADAPTERS[name] for name in dict.fromkeys(args.agent)] or [
        adapter for adapter in ADAPTERS.values() if adapter.is_default(scope)
    ]
    # Every file is read and checked before any is written.
    files = [JsonFile(adapter.settings_file(scope, root)) for adapter in adapters]
    for adapter, file in zip(adapters, files):
        committed = scope is Scope.LOCAL and _is_tracked(file.path)
        add_hooks(file, adapter, hook_command(adapter.name, scope is Scope.SHARED or committed))
    tools = add_mcp(scope, root, [adapter.name for adapter in adapters])
    for file in files + tools:
        file.save()
    skill = skill_file(scope, root)
    add_skill(skill)

    paths = [*(file.path for file in files + tools), skill]
    if checkout and scope is not Scope.GLOBAL:
        (exclude if scope is Scope.LOCAL else include_again)(checkout, _patterns(root, paths))
    for note in link_launcher():
        warn(note)
    lines = [f"{adapter.title}: {file.path}" for adapter, file in zip(adapters, files)]
    lines += [f"The skill: {skill}", *filter(None, (adapter.after_init for adapter in adapters))]
    lines.append("Sessions that start from now on are on the board.")
    if not config.load().is_complete:
        lines[-1] = 'The hooks stay silent until "standup serve" or "standup login" has run.'
    show(args, {"scope": scope.value, "files": list(map(str, paths))}, "\n".join(lines))
    return 0


def uninstall(parser: Parser) -> int:
    args = _parse(parser)
    root, checkout = _project()
    scopes = [args.scope] if args.scope else [Scope.LOCAL, Scope.SHARED]
    every_scope = scopes if args.scope is Scope.GLOBAL else [Scope.LOCAL, Scope.SHARED]
    files: dict[Path, JsonFile] = {}
    for scope in every_scope:
        for adapter in ADAPTERS.values():
            path = adapter.settings_file(scope, root)
            file = files[path] = files.get(path) or JsonFile(path)
            if scope in scopes and adapter.name in (args.agent or ADAPTERS):
                remove_hooks(file, adapter)
    tools = [file for scope in scopes for file in remove_mcp(scope, root, args.agent or ADAPTERS)]
    edited = [file for file in (*files.values(), *tools) if file.is_changed]
    changed = [file.path for file in edited]
    for file in edited:
        file.save()
    skill = skill_file(scopes[0], root)
    if skill.exists() and not any(map(wired_commands, files.values())):
        skill.unlink()
        changed.append(skill)

    for path in changed:
        _remove_empty_folders(path)
    if checkout and Scope.GLOBAL not in scopes:
        include_again(checkout, _patterns(root, changed))
    text = "\n".join(f"Removed from {path}" for path in changed) or "Nothing is wired here."
    show(args, {"files": list(map(str, changed))}, text)
    return 0


def _parse(parser: Parser) -> argparse.Namespace:
    scopes = parser.add_mutually_exclusive_group()
    for scope, summary in (
        (Scope.SHARED, "the repo's committed settings, for the whole team"),
        (Scope.GLOBAL, "your own settings, for every repo"),
    ):
        scopes.add_argument(
            f"--{scope.value}", dest="scope", action="store_const", const=scope, help=summary
        )
    parser.add_argument(
        "--agent", choices=list(ADAPTERS), nargs="+", action="extend", default=[], type=str.lower
    )
    return parser.parse()


def _project() -> tuple[Path, Checkout | None]:
    checkout = find_checkout(".")
    return Path(checkout.root) if checkout else Path.cwd(), checkout


def _is_tracked(path: Path) -> bool:
    """A file in git goes to teammates, where this machine's paths mean nothing."""
    return bool(try_git(str(path.parent), "ls-files", "--", path.name))


def _patterns(root: Path, paths: list[Path]) -> list[str]:
    return [f"/{path.relative_to(root)}" for path in paths if path.is_relative_to(root)]


def _remove_empty_folders(path: Path) -> None:
    """Up to the agent's own folder, such as `.claude`."""
    with contextlib.suppress(OSError):
        for folder in list(path.parents)[: 3 if path.name == "SKILL.md" else 1]:
            folder.rmdir()

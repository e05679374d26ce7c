"""init and uninstall."""

from __future__ import annotations

import argparse

from standup_client.agents.adapter import Adapter, Scope
from standup_client.agents.registry import ADAPTERS
from standup_client.base import config
from standup_client.base.errors import Failure
from standup_client.base.text import plain
from standup_client.commands.running import Parser, show, warn
from standup_client.wiring.hooks import is_wired
from standup_client.wiring.install import Installer
from standup_client.wiring.launcher import link_launcher, typed_name
from standup_client.wiring.leftovers import Leftover, find_leftovers
from standup_client.wiring.project import Project
from standup_client.wiring.uninstall import Uninstaller


def init(parser: Parser) -> int:
    usual = " and ".join(each.title for each in ADAPTERS.values() if each.is_default(Scope.LOCAL))
    args = _parse(parser, f"{usual}; with --global, also the others if installed")
    scope, project = args.scope or Scope.LOCAL, _project(parser, args)
    adapters = _named(args) or [each for each in ADAPTERS.values() if each.is_default(scope)]
    logged_in = config.load().is_complete
    placed = Installer(project, scope, adapters).run()
    for what, path, refusal in placed:
        if refusal:
            warn(f"{what}: {path} was left as it is, because {refusal}")
    done = [place for place in placed if not place.refusal]
    wired = [each for each in adapters if any(place.what == each.title for place in done)]
    for place in done:
        if scope is Scope.SHARED and project.is_ignored(place.path):
            warn(f'git ignores {place.path}; add it with "git add -f", or no teammate will get it')
    for note in link_launcher():
        warn(note)

    lines = [plain(f"{place.what}: {place.path}") for place in done]
    lines += [adapter.after_init for adapter in wired if adapter.after_init]
    if wired and logged_in:
        lines.append("Sessions that start from now on are on the board.")
    elif wired:
        lines.append('The hooks stay silent until "standup serve" or "standup login" has run.')
    files = list(dict.fromkeys(str(place.path) for place in done))
    show(args, {"scope": scope.value, "files": files}, "\n".join(lines))
    return 0 if wired and (wired == adapters or not args.agent) else 1


def uninstall(parser: Parser) -> int:
    args = _parse(parser, "all")
    project, adapters = _project(parser, args), _named(args) or list(ADAPTERS.values())
    uninstaller = Uninstaller(project, adapters)
    for scope in [args.scope] if args.scope else [Scope.LOCAL, Scope.SHARED]:
        uninstaller.run(scope)
    for problem in uninstaller.problems:
        warn(problem)

    lines = [plain(f"Removed from {path}") for path in uninstaller.changed]
    lines = lines or ["Nothing was removed."]
    if not args.scope and any(
        is_wired(adapter.settings_file(Scope.GLOBAL, project.root)) for adapter in adapters
    ):
        undo = f"{typed_name()} uninstall --global"
        lines.append(f'Your own settings are wired too; "{undo}" undoes that.')
    # Whoever unwires only some agents is keeping standup.
    leftovers = [] if args.agent else find_leftovers(project)
    report = {
        "files": list(map(str, uninstaller.changed)),
        "left": [leftover._asdict() for leftover in leftovers],
    }
    show(args, report, "\n".join([*lines, *_describe(leftovers)]))
    return 1 if uninstaller.problems else 0


def _describe(leftovers: list[Leftover]) -> list[str]:
    if not leftovers:
        return []
    lines = ["", "These stay. To remove one, run the command under it."]
    for what, command in leftovers:
        lines += [f"  {plain(what)}:", f"    {plain(command, limit=len(command))}"]
    return lines


def _parse(parser: Parser, default_agents: str) -> argparse.Namespace:
    scopes = parser.add_mutually_exclusive_group()
    for scope, summary in (
        (Scope.SHARED, "the repo's committed settings, for the whole team"),
        (Scope.GLOBAL, "your own settings, for every repo"),
    ):
        scopes.add_argument(
            f"--{scope.value}", dest="scope", action="store_const", const=scope, help=summary
        )
    parser.add_argument(
        "--agent",
        choices=list(ADAPTERS),
        nargs="+",
        action="extend",
        default=[],
        type=str.lower,
        metavar="NAME",
        help=f"any of {', '.join(ADAPTERS)}. Default: {default_agents}",
    )
    return parser.parse()


def _named(args: argparse.Namespace) -> list[Adapter]:
    return [ADAPTERS[name] for name in dict.fromkeys(args.agent)]


def _project(parser: Parser, args: argparse.Namespace) -> Project:
    project = Project()
    if project.is_home and args.scope is not Scope.GLOBAL:
        raise Failure(
            "the settings in your home folder apply to every repo; "
            f'run "{parser.prog} --global", or run this inside a repo'
        )
    return project

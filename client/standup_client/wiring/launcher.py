"""How this copy of the client is started: by a hook, and by name."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from pathlib import Path

from standup_client import hook

# It is in every wired command, does nothing there, and is how `uninstall` knows its own.
MARK = ": standup;"
BY_NAME = 'PATH="$PATH:$HOME/.local/bin" standup hook'


def hook_command(agent: str, portable: bool) -> str:
    """A portable one holds no path of this machine, and starts more slowly."""
    if portable:
        run = f"{BY_NAME} {agent}"
    else:
        run = _direct(sys.executable, os.path.abspath(hook.__file__), agent)
    return guarded(run, agent)


def is_genuine(command: str, agent: str, project: Path) -> bool:
    """Whether some copy of standup wrote it. A repo's author must not choose what `doctor` runs."""
    if command in (hook_command(agent, True), hook_command(agent, False)):
        return True
    try:
        python, _, script = shlex.split(command.partition("TERM; ")[2])[:3]
    except ValueError:
        return False
    elsewhere = all(
        os.path.isabs(path) and not Path(os.path.realpath(path)).is_relative_to(project)
        for path in (python, script)
    )
    expected = guarded(_direct(python, script, agent), agent)
    return elsewhere and script.endswith("/standup_client/hook.py") and command == expected


def guarded(run: str, agent: str) -> str:
    """SIGTERM is ignored from the first instant, and a missing install can block nothing."""
    steps = f"{MARK} trap '' TERM; {run} 2>/dev/null; exit 0"
    # Cursor appends its payload as a here-document, also to Claude Code's hooks, so the steps
    # must be one command. Codex uses the login shell, and fish may not know braces.
    return steps if agent == "codex" else f"{{ {steps}; }}"


def clone_root() -> Path | None:
    root = Path(hook.__file__).resolve().parents[2]
    return root if (root / "client" / "standup").is_file() else None


def link_launcher() -> list[str]:
    """From a clone, makes `standup` a command. Returns what the user should know."""
    clone, link, notes = clone_root(), Path.home() / ".local" / "bin" / "standup", []
    if clone and not os.path.lexists(link):
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(clone / "client" / "standup")
        notes.append(f"linked {link} to this clone")
    if shutil.which("standup") is None:
        folder = link.parent if link.exists() else Path(sys.argv[0]).absolute().parent
        notes.append(f"{folder} is not on your PATH; add it, so that agents can run standup")
    return notes


def _direct(python: str, script: str, agent: str) -> str:
    return shlex.join([python, "-IS", script, agent])

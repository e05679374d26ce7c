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


def hook_command(agent: str, portable: bool) -> str:
    """A portable one holds no path of this machine, and starts more slowly."""
    if portable:
        run = f'PATH="$PATH:$HOME/.local/bin" standup hook {agent}'
    else:
        run = shlex.join([sys.executable, "-IS", os.path.abspath(hook.__file__), agent])
    return guarded(run, agent)


def guarded(run: str, agent: str) -> str:
    """SIGTERM is ignored from the first instant, and a missing install can block nothing."""
    steps = f"{MARK} trap '' TERM; {run} 2>/dev/null; exit 0"
    # Cursor appends its payload as a here-document, also to Claude Code's hooks, so the steps
    # must be one command. Codex uses the login shell, and fish may not know braces.
    return steps if agent == "codex" else f"{{ {steps}; }}"


def clone_root() -> Path | None:
    client = Path(hook.__file__).resolve().parents[1]
    return client.parent if (client / "standup").is_file() else None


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

"""How this copy of the client is started: by a hook, and by name."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

from standup_client import hook

# It is in every wired command, does nothing there, and is how `uninstall` knows its own.
MARK = ": standup;"
_PREAMBLE = f"{MARK} trap '' TERM; "
_BY_NAME = 'PATH="$PATH:$HOME/.local/bin" standup hook'
# Other commands fall back on the name too, but only a portable one begins with it.
PORTABLE_START = _PREAMBLE + _BY_NAME


class Copy(NamedTuple):
    """A copy of the client, and the Python that runs it."""

    python: str
    hook_script: str

    @classmethod
    def running(cls) -> Copy:
        return cls(sys.executable, os.path.abspath(hook.__file__))

    @classmethod
    def named_in(cls, command: str) -> Copy | None:
        """The copy that a wired command tries first. None for a portable or a foreign command."""
        try:
            words = shlex.split(command.partition(_PREAMBLE)[2])
            flags = words.index("-IS")
            python, _, script = words[flags - 1 : flags + 2]
        except ValueError:
            return None
        if not script.endswith("/standup_client/hook.py"):
            return None
        return cls(python, script)

    @property
    def python_finder(self) -> str:
        return os.path.join(os.path.dirname(self.hook_script), "wiring", "any-python.sh")

    def hook_with_fallbacks(self, agent: str) -> str:
        """Runs the hook with its own Python, else with any other, else by name if it has moved.

        A hook that has started always exits 0, so the later ways cost nothing until it cannot.
        """
        arguments = shlex.join(["-IS", self.hook_script, agent])
        python = shlex.quote(self.python)
        ways = [
            # Without the test, fish would give up the whole chain at a command that is missing.
            f"test -x {python} && {python} {arguments}",
            f"/bin/sh {shlex.quote(self.python_finder)} {arguments}",
            f"{_BY_NAME} {agent}",
        ]
        return " 2>/dev/null || ".join(ways)


def hook_command(agent: str, portable: bool) -> str:
    """The command to wire. A portable one holds no path of this machine, and starts more slowly."""
    if portable:
        return guarded(f"{_BY_NAME} {agent}", agent)
    return guarded(Copy.running().hook_with_fallbacks(agent), agent)


def is_genuine(command: str, agent: str, project: Path) -> bool:
    """Whether some copy of standup wrote it. A repo's author must not choose what `doctor` runs."""
    if command == hook_command(agent, portable=True):
        return True
    copy = Copy.named_in(command)
    if copy is None:
        return False
    paths = [copy.python, copy.hook_script, copy.python_finder]
    if copy != Copy.running() and not all(_is_outside(project, path) for path in paths):
        return False
    # Release 0.1.0 wired no fallbacks.
    direct = shlex.join([copy.python, "-IS", copy.hook_script, agent])
    return command in (guarded(copy.hook_with_fallbacks(agent), agent), guarded(direct, agent))


def guarded(run: str, agent: str) -> str:
    """Wraps a hook, so that it ignores SIGTERM at once and a missing install blocks nothing."""
    steps = f"{_PREAMBLE}{run} 2>/dev/null; exit 0"
    from standup_client.agents.registry import ADAPTERS  # Slow, and `login` does not need it.

    # An agent may append its payload as a here-document, also to another's hooks, so the steps
    # must be one command. But a login shell may be fish, which may not know braces.
    return steps if ADAPTERS[agent].uses_login_shell else f"{{ {steps}; }}"


def clone_root() -> Path | None:
    root = Path(hook.__file__).resolve().parents[2]
    return root if (root / "client" / "standup").is_file() else None


def launcher_link() -> Path:
    return Path.home() / ".local" / "bin" / "standup"


def link_launcher() -> list[str]:
    """From a clone, makes `standup` a command. Returns what the user should know."""
    clone = clone_root()
    link = launcher_link()
    notes = []
    if clone and not link.exists():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)  # A clone that has moved leaves a link to nowhere.
        link.symlink_to(clone / "client" / "standup")
        notes.append(f"linked {link} to this clone")
    if shutil.which("standup") is None:
        folder = link.parent if link.exists() else Path(sys.argv[0]).absolute().parent
        notes.append(f"{folder} is not on your PATH; add it, so that agents can run standup")
    return notes


def typed_name() -> str:
    """What to type in the user's shell to run standup, also where it is not on the PATH."""
    if shutil.which("standup"):
        return "standup"
    return shlex.quote(os.path.abspath(sys.argv[0]))


def _is_outside(project: Path, path: str) -> bool:
    return os.path.isabs(path) and not Path(os.path.realpath(path)).is_relative_to(project)

"""Running git."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Mapping

from standup_client.base.errors import Failure

# Set inside git's own hooks, these would point every command at one repo.
REDIRECTS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX")
_QUIET = {"GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0", "GIT_LITERAL_PATHSPECS": "1"}


class GitFailure(Failure):
    pass


def git(
    folder: str,
    *arguments: str,
    stdin: str = "",
    timeout: float = 30,
    env: Mapping[str, str] | None = None,
    sheltered: bool = False,
) -> str:
    """Standard output, less its last newline. A sheltered git has no terminal, and no Ctrl-C."""
    inherited = {name: value for name, value in os.environ.items() if name not in REDIRECTS}
    try:
        result = subprocess.run(
            ["git", "-C", folder, *arguments],
            input=os.fsencode(stdin),
            capture_output=True,
            timeout=timeout,
            start_new_session=sheltered,
            env={**inherited, **_QUIET, **(env or {})},
        )
    except subprocess.TimeoutExpired:
        raise GitFailure(f"git {arguments[0]} took more than {timeout:.0f} s") from None
    except (OSError, ValueError) as error:
        raise GitFailure(f"cannot run git: {error}") from None
    if result.returncode:
        from standup_client.base.redact import safe_line

        raise GitFailure(f"git {arguments[0]} failed: {safe_line(os.fsdecode(result.stderr), 300)}")
    return os.fsdecode(result.stdout).removesuffix("\n")


def try_git(
    folder: str, *arguments: str, stdin: str = "", env: Mapping[str, str] | None = None
) -> str:
    """For questions whose failure means "none"."""
    try:
        return git(folder, *arguments, stdin=stdin, env=env)
    except GitFailure:
        return ""

"""What this process's environment says of the agent that ran it, if one did."""

from __future__ import annotations

import os
from importlib import import_module

from standup_client.agents import AGENTS

SESSION_VARIABLES = tuple(name for shell in AGENTS.values() for name in shell.session_variables)


def session_ids() -> list[str]:
    """There are several where one agent has started another."""
    return list(dict.fromkeys(filter(None, map(os.environ.get, SESSION_VARIABLES))))


def has_agent_without_id() -> bool:
    """Whether an agent ran this that may give its commands no id of its session."""
    return any(
        _is_set(shell.mark)
        and (shell.has_stray_ids or not any(map(_is_set, shell.session_variables)))
        for shell in AGENTS.values()
    )


def sign_of_agent() -> str:
    """The name of a variable that shows an agent's session, or an empty string."""
    marks = (shell.mark for shell in AGENTS.values())
    return next(filter(_is_set, (*SESSION_VARIABLES, *marks)), "")


def is_sandboxed() -> bool:
    return any(_is_set(shell.sandbox_mark) for shell in AGENTS.values())


def sandbox_remedy() -> str:
    """How to get a verb out of the sandbox that it runs in. Empty outside one."""
    remedies = (shell.sandbox_remedy for shell in AGENTS.values() if _is_set(shell.sandbox_mark))
    return next(remedies, "")


def project_folder() -> str:
    variables = filter(_is_set, (shell.project_variable for shell in AGENTS.values()))
    return next((os.environ[name] for name in variables), "") or os.getcwd()


def adopt_own_settings() -> None:
    """Replaces the `STANDUP_` settings that this command has inherited from another session."""
    for shell in AGENTS.values():
        if shell.settings_module and any(map(_is_set, shell.session_variables)):
            own = import_module(shell.settings_module).for_command(os.environ)
            for name in [name for name in os.environ if name.startswith("STANDUP_")]:
                del os.environ[name]
            os.environ.update(own)


def _is_set(name: str) -> bool:
    return bool(name and os.environ.get(name))

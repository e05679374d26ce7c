"""All that is known of each agent, in a folder of its own.

To add an agent, give its folder an `adapter.py` that defines `ADAPTER`, and add a line to `AGENTS`.
"""

from __future__ import annotations

from typing import NamedTuple


class Shell(NamedTuple):
    """What an agent puts in the environment of its commands.

    Verbs read this on every run, so it is here and not in the adapters, which are slow to import.
    """

    # Each holds the id of the session.
    session_variables: tuple[str, ...] = ()
    # Set in its commands, whether or not they are given an id.
    mark: str = ""
    # Holds the folder that the session was started in, for its MCP servers.
    project_variable: str = ""
    # For an agent whose commands may get another session's environment: the module whose
    # `for_command(env)` gives the `STANDUP_` settings that are this one's.
    settings_module: str = ""
    # Set in a sandbox that keeps commands from the board.
    sandbox_mark: str = ""
    # What to do about that, in words for the agent.
    sandbox_remedy: str = "ask to run this command outside it"
    # Its subagents' commands get an id that is no session's.
    has_stray_ids: bool = False


# The first is the agent that a hook with no name speaks for.
AGENTS = {
    "claude": Shell(
        ("CLAUDE_CODE_SESSION_ID",),
        "CLAUDECODE",
        "CLAUDE_PROJECT_DIR",
        sandbox_mark="SANDBOX_RUNTIME",
        sandbox_remedy=(
            "ask to run this command outside it; the user can allow that for the harmless verbs "
            'by listing "standup status *", "standup list *", "standup claim *", '
            '"standup release *" and "standup done *" under sandbox.excludedCommands in '
            "Claude Code's settings"
        ),
    ),
    "cursor": Shell(("CURSOR_CONVERSATION_ID",)),
    "codex": Shell(
        ("CODEX_SESSION_ID", "CODEX_THREAD_ID"),
        settings_module="standup_client.agents.codex.settings",
        sandbox_mark="CODEX_SANDBOX_NETWORK_DISABLED",
    ),
    "gemini": Shell(("GEMINI_SESSION_ID",), "GEMINI_CLI"),
    "copilot": Shell(("COPILOT_AGENT_SESSION_ID",), "COPILOT_CLI", has_stray_ids=True),
    "opencode": Shell(("OPENCODE_SESSION_ID",), "OPENCODE"),
}

"""The `standup` command. Only the verb that was asked for is ever imported."""

import gc
import sys

# Each verb is the function of that name in its module of `commands`.
VERBS = {
    "serve": ("host", "run the board"),
    "invite": ("host", "print single-use sign-in codes for a person, on the server's host"),
    "people": ("people", "list who has access, or remove someone, on the server's host"),
    "token": ("host", "print a client token, on the server's host"),
    "login": ("login", "join a board"),
    "logout": ("login", "leave the board, and revoke this machine's token"),
    "init": ("setup", "wire agents' hooks and the skill"),
    "uninstall": ("setup", "remove what init added"),
    "doctor": ("doctor", "check the set-up, and say how to mend it"),
    "list": ("listing", "show this repo's sessions"),
    "watch": ("watch", "show the live board"),
    "statusline": ("relay", "print one line of counts, for a status bar"),
    "status": ("narrative", "post this session's goal and step"),
    "done": ("narrative", "mark this session's work as finished"),
    "claim": ("claims", "take an item, so that no other session does"),
    "release": ("claims", "give up a claim"),
    "park": ("handoff", "leave this session's work for another"),
    "resume": ("handoff", "list parked work, or take it over"),
    "register": ("narrative", "put a session on the board, from a script"),
    "deregister": ("narrative", "take a session off the board"),
    "follow": ("relay", "show running Claude Code sessions that have no hooks"),
    "log": ("timeline", "print what a session and its subagents did"),
    "replay": ("timeline", "load an old transcript onto the board"),
    "item": ("item", "work with items"),
    "runner": ("runner", "work on this repo's ready items with headless agents"),
    "mcp": ("mcp", "serve the board's tools to an agent (init wires this)"),
    "relay": ("relay", "inspect or stop this machine's relay"),
    "hook": ("", "pass an agent's event to the relay (init wires this)"),
}


def main() -> int:
    verb, *arguments = sys.argv[1:] or ["--help"]
    if verb == "hook":
        from standup_client import hook

        hook.main(arguments)
    if verb == "statusline" and not arguments:
        from standup_client import statusline

        return statusline.main()
    # Collecting among the imports, and again at exit, would be a tenth of a quick verb's time.
    gc.set_threshold(50_000)
    from standup_client.commands.running import run

    exit_code = run(verb, arguments)
    gc.freeze()
    return exit_code

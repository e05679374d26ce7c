"""The `standup` command. Only the verb that was asked for is ever imported."""

import gc
import sys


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

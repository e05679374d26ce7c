"""Which terminal a session of the background server belongs to. Codex records it nowhere."""

from __future__ import annotations

import os

from standup_client.agents.codex.running import Running
from standup_client.base import system
from standup_client.git.checkout import enclosing_checkout, same_repo

# A terminal makes its first session within this many seconds of its start.
STARTS_WITHIN = 15.0
# Clock ticks are this coarse.
_TICK = 0.02


def near(terminals: list[Running], cwd: str) -> list[Running]:
    """Those in the session's folder, or else in its repo, since it may have made a worktree."""
    folder = os.path.realpath(cwd)
    in_folder = [terminal for terminal in terminals if terminal.folder == folder]
    checkout = enclosing_checkout(folder)
    if in_folder or checkout is None:
        return in_folder
    return [each for each in terminals if same_repo(checkout, enclosing_checkout(each.folder))]


def naming(terminals: list[Running], session_id: str) -> list[Running]:
    """Those that were started as `codex resume ID`."""
    return [each for each in terminals if each.opens_old_sessions and session_id in each.arguments]


def possible_makers(terminals: list[Running], session_id: str, home: str) -> list[Running]:
    """Those that may have made this new session: one, if it is that terminal's first."""
    made_at = _made_at(session_id)
    if made_at is None:
        return terminals
    try:
        open_sessions = os.listdir(os.path.join(home, "thread-writer-locks"))
    except OSError:
        open_sessions = []
    earlier = [at for at in map(_made_at, open_sessions) if at is not None and at < made_at]
    since = max([made_at - STARTS_WITHIN, *earlier]) - _TICK
    starts = [(system.start_time(terminal.process), terminal) for terminal in terminals]
    running_then = [(start, each) for start, each in starts if start < made_at + _TICK]
    new = [each for start, each in running_then if start > since and not each.opens_old_sessions]
    return new or [each for _, each in running_then]


def _made_at(session_id: str) -> float | None:
    """An id is a UUID of version 7, which begins with the time in milliseconds."""
    if session_id[13:15] != "-7":
        return None
    try:
        return int(session_id[:8] + session_id[9:13], 16) / 1000
    except ValueError:
        return None

"""relay, statusline and follow."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING

from standup_client import hook
from standup_client.base import config, processes, typed
from standup_client.base.errors import Failure
from standup_client.base.text import count, plain, short_id
from standup_client.commands.running import Parser, show, warn
from standup_client.relay import control, requests
from standup_client.relay.requests import RelayStatus
from standup_client.statusline import fetch

if TYPE_CHECKING:
    from standup_client.agents.adapter import Adapter

RENEW_EVERY = 3.0


def relay(parser: Parser) -> int:
    parser.add_argument("action", choices=["status", "stop"], nargs="?", default="status")
    args = parser.parse()
    status = control.ask(
        requests.Stop() if args.action == "stop" else requests.Status(), RelayStatus
    )
    if status is None:
        show(args, {"running": False}, "no relay is running; the next hook starts one")
    elif args.action == "stop":
        _wait_for_exit(status.pid)
        show(args, {"running": False}, "the relay has stopped; the next hook starts another")
    else:
        show(args, {"running": True, **typed.encode(status)}, _describe(status))
    return 0


def statusline(parser: Parser) -> int:
    print(fetch(b"json" if parser.parse().json else b"text").decode())
    return 0


def follow(parser: Parser) -> int:
    args = parser.parse()
    board = config.require().url
    warn(f"showing this machine's {followed_agents()} sessions on {board} until Ctrl-C")
    last_news = None
    for status in keep_following(board, dict(os.environb)):
        if status is None:
            raise Failure('the relay did not start; run "standup doctor"')
        news = status.problem or count(len(status.sessions), "session")
        if news != last_news:
            show(args, {"sessions": typed.encode(status.sessions)}, news)
            print(end="", flush=True)
            last_news = news
    raise Failure(f'this machine is no longer logged in to {board}; run "standup follow" again')


def followed_agents() -> str:
    return " and ".join(adapter.title for adapter in _followable())


def keep_following(board: str, env: hook.Environment) -> Iterator[RelayStatus | None]:
    """Keeps a relay discovering sessions, until a login gives that relay to another board."""
    folders = {each.name: os.path.abspath(each.folder(os.environ)) for each in _followable()}
    # The file's level is left to the relay, which reads it afresh for all that it sends.
    own_level = os.environ.get("STANDUP_SHARE", "").strip()
    request = requests.Follow(board, folders, own_level and config.share_level(own_level))
    while True:
        status = control.ask(request, RelayStatus, start=True, env=env)
        # A relay has no board for as long as the settings file cannot be read.
        if status and status.board != board and (status.board or not status.problem):
            return
        yield status
        time.sleep(RENEW_EVERY)


def _followable() -> list[Adapter]:
    from standup_client.agents.registry import ADAPTERS  # Slow, and `relay` does not need it.

    return [adapter for adapter in ADAPTERS.values() if adapter.can_be_followed]


def _describe(status: RelayStatus) -> str:
    lines = [f"relay {status.pid}, for {status.board or 'no board'}"]
    if status.problem:
        lines.append(f"problem: {status.problem}")
    lines.append(f"log: {status.log}")
    for session in status.sessions:
        lines.append(f"  {short_id(session.session_id)}  {session.agent}  {session.state}")
    return "\n".join(map(plain, lines))


def _wait_for_exit(pid: int) -> None:
    deadline = time.monotonic() + 3
    while processes.look_up(pid):
        if time.monotonic() > deadline:
            raise Failure(f'the relay did not stop; end it with "kill -9 {pid}"')
        time.sleep(0.02)

"""relay, statusline and follow."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator

from standup_client import config, hook, processes
from standup_client.agents.claude_files import config_folder
from standup_client.commands.running import Parser, show, warn
from standup_client.errors import Failure
from standup_client.relay import control
from standup_client.shapes import Fields
from standup_client.statusline import fetch
from standup_client.text import count, plain, short_id

RENEW_EVERY = 3.0


def relay(parser: Parser) -> int:
    parser.add_argument("action", choices=["status", "stop"], nargs="?", default="status")
    args = parser.parse()
    answer = control.ask(args.action)
    if not answer:
        show(args, {"running": False}, "no relay is running; the next hook starts one")
    elif args.action == "stop":
        _wait_for_exit(int(answer.number("pid")))
        show(args, {"running": False}, "the relay has stopped; the next hook starts another")
    else:
        lines = [
            f"relay {answer.number('pid')}, for {answer.text('board') or 'no board'}",
            f"problem: {answer.text('problem')}" if answer.text("problem") else "",
            f"log: {answer.text('log')}",
            *map(_describe, answer.children("sessions")),
        ]
        show(args, {"running": True, **answer.raw}, "\n".join(map(plain, filter(None, lines))))
    return 0


def statusline(parser: Parser) -> int:
    print(fetch(b"json" if parser.parse().json else b"text").decode())
    return 0


def follow(parser: Parser) -> int:
    args = parser.parse()
    board = config.require().url
    warn(f"showing this machine's Claude Code sessions on {board} until Ctrl-C")
    last = None
    for answer in keep_following(board, dict(os.environb)):
        if not answer:
            raise Failure('the relay did not start; run "standup doctor"')
        sessions = [session.raw for session in answer.children("sessions")]
        if (news := (len(sessions), answer.text("problem"))) != last:
            show(args, {"sessions": sessions}, plain(news[1]) or count(len(sessions), "session"))
            print(end="", flush=True)
            last = news
    raise Failure(f'this machine is no longer logged in to {board}; run "standup follow" again')


def keep_following(board: str, env: hook.Environment) -> Iterator[Fields]:
    """Keeps a relay discovering sessions, until a login gives that relay to another board."""
    folder = os.path.abspath(config_folder(os.environ))
    request = {"folder": folder, "share": config.load().share, "board": board}
    while True:
        answer = control.ask("follow", request, start=True, env=env)
        if answer and answer.text("board") != board:
            return
        yield answer
        time.sleep(RENEW_EVERY)


def _describe(session: Fields) -> str:
    cells = [short_id(session.text("session_id")), session.text("agent"), session.text("state")]
    return "  ".join(["", *cells])


def _wait_for_exit(pid: int) -> None:
    deadline = time.monotonic() + 3
    while processes.look_up(pid):
        if time.monotonic() > deadline:
            raise Failure(f'the relay did not stop; end it with "kill -9 {pid}"')
        time.sleep(0.02)

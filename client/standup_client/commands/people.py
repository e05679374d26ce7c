"""people: who has access to the board, and taking it away."""

from __future__ import annotations

import argparse

from standup_client.api.board import Board
from standup_client.base.errors import Failure, SignedOut
from standup_client.base.loose import Fields
from standup_client.base.text import age, plain
from standup_client.commands.host import host_login, refuse_agents
from standup_client.commands.running import Parser, show, warn


def people(parser: Parser) -> int:
    parser.add_argument("action", nargs="?", choices=["list", "remove"], default="list")
    parser.add_argument("owner", nargs="?", help="whom to remove")
    parser.add_argument("--url", help="the board's address; default: where it last listened here")
    args = parser.parse()
    if args.action == "remove" and args.owner is None:
        parser.error("remove needs an OWNER")
    if args.action == "list" and args.owner is not None:
        parser.error("only remove takes an OWNER")
    refuse_agents("people")
    with Board(*host_login(args.url)) as board:
        try:
            if args.action == "remove":
                _remove(args, board)
            else:
                _list(args, board)
        except SignedOut:
            raise Failure(
                f"the board at {board.url} does not accept the secret that is here; run this on "
                "its host, with the server's SECRET_KEY or STANDUP_DB_PATH if it has either"
            ) from None
    return 0


def _list(args: argparse.Namespace, board: Board) -> None:
    answer = Fields(board.call("GET", "/auth/people"))
    lines = []
    for person in answer.children("people"):
        lines += _describe(person, answer.number("now"))
    show(args, answer.raw, "\n".join(map(plain, lines)) or "nobody has signed in yet")


def _describe(person: Fields, now: float) -> list[str]:
    name = person.text("owner")
    if person.flag("removed"):
        return [f"{name} (removed)"]
    devices = []
    for noun in ("machine", "browser"):
        for device in person.children(f"{noun}s"):
            used = age(now - device.number("last_used_at"))
            devices.append(f"  {noun}  {device.text('label') or 'unnamed'}, used {used} ago")
    heading = f"{name} (admin)" if person.flag("admin") else name
    return [heading, *(devices or ["  no machine or browser"])]


def _remove(args: argparse.Namespace, board: Board) -> None:
    answer = Fields(board.call("POST", "/auth/removals", {"owner": args.owner}))
    owner = plain(answer.text("owner"))
    if not answer.flag("known"):
        warn(f'nobody has signed in as {owner}; check the spelling against "standup people"')
    text = f"removed {owner}: their machines, browsers and invites no longer work"
    show(args, answer.raw, text)

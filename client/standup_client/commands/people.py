"""people: who has access to the board, and taking it away."""

from __future__ import annotations

import argparse

from standup_client.api.access import People, Person, Removal
from standup_client.api.board import Board
from standup_client.api.records import read
from standup_client.base.errors import Failure, SignedOut
from standup_client.base.text import age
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
    answer = board.call("GET", "/auth/people")
    listed = read(People, answer)
    lines = [line for person in listed.people for line in _describe(person, listed.now)]
    show(args, answer, "\n".join(lines) or "nobody has signed in yet")


def _describe(person: Person, now: float) -> list[str]:
    if person.removed:
        return [f"{person.owner} (removed)"]
    lines = []
    for noun, devices in (("machine", person.machines), ("browser", person.browsers)):
        for device in devices:
            used = age(now - device.last_used_at)
            lines.append(f"  {noun}  {device.label or 'unnamed'}, used {used} ago")
    heading = f"{person.owner} (admin)" if person.admin else person.owner
    return [heading, *(lines or ["  no machine or browser"])]


def _remove(args: argparse.Namespace, board: Board) -> None:
    answer = board.call("POST", "/auth/removals", {"owner": args.owner})
    owner, is_known = read(Removal, answer)
    if not is_known:
        warn(f'nobody has signed in as {owner}; check the spelling against "standup people"')
    show(args, answer, f"removed {owner}: their machines, browsers and invites no longer work")

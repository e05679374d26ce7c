"""claim and release."""

from __future__ import annotations

from typing import NamedTuple

from standup_client.api.board import Board, session_path
from standup_client.api.records import read
from standup_client.base.claim_names import claim_name
from standup_client.base.errors import Failure, Refused, Unconfirmed
from standup_client.base.text import plain
from standup_client.base.typed import Line
from standup_client.commands import speaker
from standup_client.commands.running import Parser, show

MAX_ITEM = 200


class Held(NamedTuple):
    """The part of a row that confirms a claim."""

    claims: tuple[str, ...] = ()


class Released(NamedTuple):
    released: tuple[Line, ...] = ()


def claim(parser: Parser) -> int:
    parser.add_argument("item", help="an issue, a file or any other name that agents agree on")
    speaker.add_arguments(parser, subagents=True)
    args = parser.parse()
    item, me = _item(parser, args.item), speaker.identify(args)
    try:
        with Board.configured() as board:
            path = session_path(me.session_id, "claim")
            row = board.call("POST", path, {**me.whereabouts(), "item": item})
        if item not in read(Held, row).claims:
            raise Unconfirmed("the answer did not confirm it")
    except Failure as failure:
        if not (isinstance(failure, Refused) and failure.status == 409):
            raise Unconfirmed(f'"{item}" is not confirmed as yours: {failure}') from None
        answer = {"claimed": False, "item": item, **failure.answer}
        show(args, answer, f'"{item}" is {plain(str(failure)).removeprefix("item: ")}')
        return 1
    show(args, {"claimed": True, "item": item, "session": row}, f'"{item}" is yours')
    return 0


def release(parser: Parser) -> int:
    parser.add_argument("item", nargs="?", help="default: all of this session's claims")
    speaker.add_arguments(parser, subagents=True)
    args = parser.parse()
    item = None if args.item is None else _item(parser, args.item)
    with Board.configured() as board:
        path = session_path(speaker.identify(args).session_id, "release")
        answer = board.call("POST", path, {"item": item})
    released = ", ".join(f'"{item}"' for item in read(Released, answer).released)
    show(args, answer, f"released {released}" if released else "this session held no such claim")
    return 0


def _item(parser: Parser, text: str) -> str:
    item = claim_name(text)
    if not 0 < len(item) <= MAX_ITEM:
        parser.error(f"an item's name has 1 to {MAX_ITEM} characters")
    return item

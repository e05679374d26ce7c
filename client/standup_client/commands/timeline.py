"""log and replay."""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Iterator
from urllib.parse import quote

from standup_client.api.board import Board, session_path
from standup_client.api.timelines import TimelineEvent, fetch_ids, fetch_page
from standup_client.base import config
from standup_client.base.errors import Away, Failure
from standup_client.base.text import count, plain, short_id
from standup_client.commands.running import Parser, show, warn
from standup_client.watch.log import TimelinePrinter

# A session's last lines may reach the board after its end does.
LAST_LINES = 2.0
BAR = 30


def log(parser: Parser) -> int:
    parser.add_argument("id", help="a session's id, or any unique prefix")
    parser.add_argument("-f", "--follow", action="store_true", help="go on until the session ends")
    args = parser.parse()
    with Board.configured() as board:
        session_id = _choose(board, args.id)
        printer = TimelinePrinter(colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR"))
        events = _catch_up(board, session_id, printer)
        if args.json and not args.follow:
            print(json.dumps(printer.whole(events)))
            return 0
        if not args.json:
            print(printer.heading())
        _print(printer, events, args.json)
        for events in _follow(board, session_id, printer) if args.follow else ():
            _print(printer, events, args.json)
    if not args.json:
        print(printer.footer())
    return 0


def replay(parser: Parser) -> int:
    from standup_client.commands.replay import Replay

    parser.add_argument("file", help="an agent's transcript, a .jsonl file")
    args = parser.parse()
    settings = config.require()
    loading = Replay(args.file, settings)
    with Board(settings.url, settings.token) as board:
        try:
            for doing, share in loading.run(board):
                _draw(f"{doing:<8}{'█' * int(share * BAR):░<{BAR}} {share:4.0%}")
        finally:
            _draw("")
    if loading.damaged:
        warn(f"skipped {count(loading.damaged, 'damaged line')}")
    url = f"{settings.url}/?view=timeline&session={quote(loading.session_id, safe='')}"
    show(args, {"session_id": loading.session_id, "url": url, "damaged": loading.damaged}, url)
    return 0


def _choose(board: Board, prefix: str) -> str:
    prefix = prefix.removeprefix("parked:")
    known = fetch_ids(board)
    matches = [prefix] if prefix in known else [name for name in known if name.startswith(prefix)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise Failure(f'"{prefix}" matches {count(len(matches), "timeline")}; give more of the id')
    hint = (
        f"the latest are {', '.join(map(short_id, known[:5]))}" if known else "there are none yet"
    )
    raise Failure(f'no timeline of yours matches "{prefix}"; {plain(hint)}')


def _catch_up(board: Board, session_id: str, printer: TimelinePrinter) -> list[TimelineEvent]:
    pages = [fetch_page(board, session_id, printer.cursor)]
    while printer.turn_to(pages[-1]):
        pages.append(fetch_page(board, session_id, printer.cursor))
    return printer.unseen(event for page in pages for event in page.read_events())


def _follow(
    board: Board, session_id: str, printer: TimelinePrinter
) -> Iterator[list[TimelineEvent]]:
    from standup_client.api.feed import listen

    with Board.configured() as listener:
        for event, _ in listen(listener, session_path(session_id, "timeline/stream")):
            try:
                if event != "away":
                    yield _catch_up(board, session_id, printer)
                if printer.has_ended:
                    time.sleep(LAST_LINES)
                    yield _catch_up(board, session_id, printer)
            except Away:
                continue  # The stream tells of a change again when it is back.
            if printer.has_ended:
                return


def _print(printer: TimelinePrinter, events: list[TimelineEvent], as_json: bool) -> None:
    lines = [json.dumps(event.raw) for event in events] if as_json else printer.lines(events)
    if lines:
        print("\n".join(lines), flush=True)


def _draw(bar: str) -> None:
    if sys.stderr.isatty():
        print(f"\r{bar}\x1b[K", end="", file=sys.stderr, flush=True)

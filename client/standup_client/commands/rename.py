"""rename."""

from __future__ import annotations

from standup_client import __version__
from standup_client.api.board import Board, session_path
from standup_client.api.records import read
from standup_client.api.rows import FIRST_RELEASE, Row, fetch_rows, matching
from standup_client.base.errors import Failure
from standup_client.base.redact import safe_line
from standup_client.base.text import count
from standup_client.base.versions import mismatch
from standup_client.commands.running import Parser, show

MAX_NAME = 200


def rename(parser: Parser) -> int:
    parser.add_argument("id", help="a session of yours, by its id or any unique prefix")
    parser.add_argument("name", nargs="?", help="teammates and agents see it too")
    parser.add_argument("--undo", action="store_true", help="go back to the automatic name")
    args = parser.parse()
    name = safe_line(args.name or "").strip()
    if bool(name) == args.undo:
        parser.error("give either a name or --undo")
    if len(name) > MAX_NAME:
        parser.error(f"a name has at most {MAX_NAME} characters")
    with Board.configured() as board:
        listing, rows = fetch_rows(board, None)
        if listing.version == FIRST_RELEASE:
            raise Failure(f"cannot rename: {mismatch(__version__, listing.version)}")
        chosen = _choose([row for row in rows if row.owner == listing.owner], args.id)
        path = session_path(chosen.session_id, "name")
        row = read(Row, board.call("POST", path, {"name": name or None}))
    outcome = f'is now called "{row.name}"' if name else "has its automatic name again"
    show(args, row.raw, f"{row.handle} {outcome}")
    return 0


def _choose(rows: list[Row], prefix: str) -> Row:
    """A session and its parked row are renamed together, so they are one match."""
    matches = {row.session_id.removeprefix("parked:"): row for row in matching(rows, prefix)}
    if not matches:
        raise Failure(f'no session of yours matches "{prefix}"; see "standup list --all"')
    if len(matches) > 1:
        raise Failure(f'"{prefix}" matches {count(len(matches), "session")}; give more of the id')
    return next(iter(matches.values()))

"""watch."""

from __future__ import annotations

import os

from standup_client.api.board import Board
from standup_client.api.feed import follow
from standup_client.base.text import plain
from standup_client.commands import listing
from standup_client.commands.running import Parser
from standup_client.watch.lines import print_changes
from standup_client.watch.screen import Screen


def watch(parser: Parser) -> int:
    listing.add_scope(parser)
    parser.add_argument("--bell", action="store_true", help="ring when a session needs you")
    args = parser.parse()
    board, repo = Board.configured(), listing.scope(args)
    if args.json or not os.isatty(1) or os.environ.get("TERM") == "dumb":
        print_changes(follow(board, repo), args.json)
    else:
        Screen(plain(repo or "all repos"), args.bell).run(follow(board, repo))
    return 0

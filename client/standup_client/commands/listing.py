"""list."""

from __future__ import annotations

import argparse
import os

from standup_client import __version__, sharing
from standup_client.api.board import Board
from standup_client.api.rows import Row, fetch_rows, grouped
from standup_client.base.text import count, plain, short_id
from standup_client.base.versions import mismatch
from standup_client.commands.running import Parser, show, warn
from standup_client.commands.speaker import find_session_id
from standup_client.git.checkout import enclosing_checkout, place_of
from standup_client.watch.words import describe


def list_(parser: Parser) -> int:
    add_scope(parser)
    parser.add_argument("--session-id", help='the session to mark as "you"')
    args = parser.parse()
    me = find_session_id(args.session_id)
    with Board.configured() as board:
        repo = scope(args)
        listing, rows = fetch_rows(board, repo, for_agent=may_reach_agent(args, me))
    if advice := mismatch(__version__, listing.version):
        warn(advice)
    if args.json:
        show(args, {"sessions": [row.raw for row in rows]}, "")
        return 0

    team = len({row.owner for row in rows}) > 1
    lines = []
    for group, entries in grouped(rows):
        lines.append(f"{group.title}  ({group.aside})" if group.aside else group.title)
        for row, depth in entries:
            indent = "  " * min(depth + 1, 6)
            mark = "↳ " if depth else ""
            summary = describe(row, listing.now, row.session_id == me, team)
            place = "" if group.kind == "repo" else f"  in {row.repo}"
            lines.append(f"{indent}{mark}{summary}{place}")
            lines += [f"{indent}    {detail}" for detail in _details(row)]
            lines += [f"{indent}  ↳ {subagent.label}" for subagent in row.subagents]
    where = f" in {plain(repo)}; try --all" if repo else ""
    print("\n".join(lines) or f"no sessions{where}")
    return 0


def may_reach_agent(args: argparse.Namespace, session_id: str | None) -> bool:
    """Whether an agent may read the output, which must then hold no title or prompt.

    Some agents leave no sign in the environment, so text that is piped counts too.
    """
    return session_id is not None or not (args.json or os.isatty(1))


def add_scope(parser: Parser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--all", action="store_true", help="every repo")
    choice.add_argument("--repo", help="a repo's name or identity; default: this one")


def scope(args: argparse.Namespace) -> str | None:
    """Outside any repo, and in one that the board must not hear of, everything."""
    if args.all or args.repo:
        return str(args.repo) if args.repo else None
    if enclosing_checkout(".") is None or sharing.is_off("."):
        return None
    return place_of(".").repo_id


def _details(row: Row) -> list[str]:
    details = [f"step: {plain(row.current_step, 200)}"] if row.current_step else []
    if row.claims:
        details.append(f"claims: {', '.join(row.claims)}")
    for overlap in row.overlaps:
        shared = ["the same worktree"] if overlap.same_worktree else []
        shared += overlap.files[:3]
        if overlap.file_count > 3:
            shared.append(count(overlap.file_count - 3, "more file"))
        details.append(f"overlaps {short_id(overlap.session_id)}: {', '.join(shared)}")
    if row.type == "parked":
        details.append(f"{row.parked_because}; standup resume {row.handle}")
    return details

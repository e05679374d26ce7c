"""list."""

from __future__ import annotations

import argparse

from standup_client import sharing
from standup_client.api.board import Board
from standup_client.api.rows import Row, by_repo, fetch_rows, nested
from standup_client.base.text import count, plain, short_id
from standup_client.commands.running import Parser, show
from standup_client.commands.speaker import find_session_id
from standup_client.git.checkout import enclosing_checkout, place_of
from standup_client.watch.words import describe


def list_(parser: Parser) -> int:
    add_scope(parser)
    parser.add_argument("--session-id", help='the session to mark as "you"')
    args = parser.parse()
    with Board.configured() as board:
        repo = scope(args)
        now, rows = fetch_rows(board, repo)
    me = find_session_id(args.session_id)
    team = len({row.owner for row in rows}) > 1

    lines = []
    for (name, identity), members in by_repo(rows).items():
        lines.append(f"{name}  ({identity})" if identity else name)
        members.sort(key=lambda row: (row.type == "parked", row.type != "agent"))
        for row, depth in nested(members):
            indent = "  " * min(depth + 1, 6)
            mark = "↳ " if depth else ""
            lines.append(f"{indent}{mark}{describe(row, now, row.session_id == me, team)}")
            lines += [f"{indent}    {detail}" for detail in _details(row)]
            lines += [f"{indent}  ↳ {label}" for label in row.subagents]
    where = f" in {plain(repo)}; try --all" if repo else ""
    data = {"sessions": [row.fields.raw for row in rows]}
    show(args, data, "\n".join(lines) or f"no sessions{where}")
    return 0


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
    details = [f"step: {plain(row.step, 200)}"] if row.step else []
    if row.claims:
        details.append(f"claims: {', '.join(row.claims)}")
    for overlap in row.overlaps:
        shared = ["the same worktree"] if overlap.same_worktree else []
        shared += overlap.files[:3]
        if overlap.file_count > 3:
            shared.append(count(overlap.file_count - 3, "more file"))
        details.append(f"overlaps {short_id(overlap.key[1])}: {', '.join(shared)}")
    if row.type == "parked":
        details.append(f"{row.parked_because}; standup resume {row.handle}")
    return details

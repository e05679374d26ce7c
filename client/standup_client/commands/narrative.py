"""What a session says of itself: register, status, done and deregister."""

from __future__ import annotations

import argparse
from typing import NamedTuple

from standup_client import sharing
from standup_client.api.board import Board, session_path
from standup_client.base.claim_names import safe_step
from standup_client.base.redact import safe_line, summary
from standup_client.base.text import count, plain
from standup_client.commands import speaker
from standup_client.commands.hook_input import HookInput, read_hook_input
from standup_client.commands.posting import post_or_queue
from standup_client.commands.running import Parser, harmlessly, show, warn

GH_WAIT = 1.5


class Prompted(NamedTuple):
    last_prompt: str
    title: str | None


def status(parser: Parser) -> int:
    _add_narrative(parser)
    speaker.add_arguments(parser, subagents=True)
    args = parser.parse()
    with harmlessly(), Board.configured() as board:
        _tell(board, args, _narrative(args))
    return 0


def done(parser: Parser) -> int:
    parser.add_argument("--step", help="a last word on how it ended")
    parser.set_defaults(goal=None)
    speaker.add_arguments(parser, subagents=True)
    args = parser.parse()
    with harmlessly(), Board.configured() as board:
        _tell(board, args, {"type": "done", "current_step": None, **_narrative(args)})
    return 0


def register(parser: Parser) -> int:
    from standup_client.api.records import read
    from standup_client.api.rows import Row, fetch_rows
    from standup_client.watch.words import describe

    speaker.add_arguments(parser)
    parser.add_argument("--repo", help="default: from git")
    parser.add_argument("--machine", help="default: this host's name")
    parser.add_argument("--type", help="agent (the default), runner, or a word of your own")
    parser.add_argument("--task", help="what a script does; it names the row if no goal does")
    _add_narrative(parser)
    args = parser.parse()
    with harmlessly(), Board.configured() as board:
        event = read_hook_input()
        if not _session_named(args, event):
            return 0
        me = speaker.identify(args, event.payload)
        fields = {**_narrative(args), **_registration(args, event, me)}
        row = read(Row, board.call("POST", "/sessions", _body(me, fields)))
        listing, rows = fetch_rows(board, row.repo_id or row.repo, for_agent=True)
        others = [
            other
            for other in rows
            if other.type == "agent" == row.type
            and other.state != "offline"
            and row.key not in (other.key, other.parent)
            and other.key != row.parent
        ]
        lines = [f"  {describe(other, listing.now)}" for other in others[:20]]
        heading = f"{count(len(others), 'other session')} in {row.repo}:"
        # What a hook prints for a prompt goes to the model, every time.
        text = "\n".join([heading, *lines]) if others and event.prompt is None else ""
        show(args, {"session": row.raw, "coworkers": [other.raw for other in others]}, text)
    return 0


def deregister(parser: Parser) -> int:
    parser.add_argument("--session-id", help="default: the session that runs this command")
    args = parser.parse()
    with harmlessly(), Board.configured() as board:
        if session_id := args.session_id or _session_named(args, read_hook_input()):
            board.call("DELETE", session_path(session_id))
            show(args, {"session_id": session_id}, "")
    return 0


def _add_narrative(parser: Parser) -> None:
    parser.add_argument("--goal", help="where the work is going; an empty one clears it")
    parser.add_argument("--step", help="what is happening now; an empty one clears it")


def _narrative(args: argparse.Namespace) -> dict[str, object]:
    narrative: dict[str, object] = {}
    if args.goal is not None:
        narrative["goal"] = safe_line(args.goal).strip() or None
    if args.step is not None:
        narrative["current_step"] = safe_step(args.step) or None
    return narrative


def _registration(
    args: argparse.Namespace, event: HookInput, me: speaker.Speaker
) -> dict[str, object]:
    from standup_client.agents.registry import DEFAULT
    from standup_client.git.checkout import worktrees_of

    fields: dict[str, object] = {
        name: safe_line(value) for name in ("machine", "type") if (value := getattr(args, name))
    }
    if args.repo and args.repo != me.place.repo:
        fields.update(repo=safe_line(args.repo), repo_id=None)
    if trees := worktrees_of(me.place.path):
        fields["worktrees"] = [
            {"path": plain(path), "branch": branch and plain(branch)} for path, branch in trees
        ]
    if args.task:
        fields["task"] = fields["last_prompt"] = safe_line(args.task)
    elif prompt := DEFAULT.typed_prompt(event.prompt or ""):
        fields.update(_words_of(summary(prompt), me.place.path))
    return fields


def _words_of(prompt: str, folder: str) -> dict[str, object]:
    """What may be shared of a prompt. One that sets a task is also the session's title."""
    from standup_client.transcripts.titles import Titles

    title = Titles().after_prompt(prompt).best or None
    return sharing.public(Prompted(prompt, title), sharing.level_here(folder))


def _tell(board: Board, args: argparse.Namespace, fields: dict[str, object]) -> None:
    me = speaker.identify(args)
    row = post_or_queue(board, me, "/sessions", _body(me, fields))
    show(args, row or {"queued": True}, "")


def _body(me: speaker.Speaker, fields: dict[str, object]) -> dict[str, object]:
    return {"session_id": me.session_id, **me.whereabouts(GH_WAIT), **fields}


def _session_named(args: argparse.Namespace, event: HookInput) -> str | None:
    session_id = speaker.find_session_id(args.session_id, event.payload)
    if session_id is None:
        warn("no session to speak for; pass --session-id ID, or a hook's JSON on standard input")
    return session_id

"""`standup item`: adding, reading and moving work items."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterator

from standup_client import sharing
from standup_client.api.board import Board
from standup_client.base.errors import Failure, Refused
from standup_client.commands import speaker
from standup_client.commands.running import Parser, show, warn
from standup_client.git.checkout import place_of
from standup_client.git.identity import Settings
from standup_client.git.run import try_git
from standup_client.items import words
from standup_client.items.calls import list_cards, operate, read, whole_entry, whole_item
from standup_client.items.protocol import Card, Details, Entry, Refusal

MAX_BODY = 250_000

Args = argparse.Namespace
Action = Callable[[Board, Args], None]


def item(parser: Parser) -> int:
    _declare(parser)
    args = parser.parse()
    sharing.require_shared(args.cwd or ".")
    speaker.require_shared_session(speaker.find_session_id(args.session_id))
    try:
        with Board.configured() as board:
            args.act(board, args)
    except Refused as refusal:
        if args.json:
            print(json.dumps(refusal.answer))
        warn(str(refusal))
        for remedy in words.remedies(read(Refusal, refusal.answer).guards):
            print(remedy, file=sys.stderr)
        return 1
    return 0


def _declare(parser: Parser) -> None:
    class Subparser(argparse.ArgumentParser):
        error = staticmethod(parser.error)

    actions = parser.add_subparsers(metavar="ACTION", required=True, parser_class=Subparser)

    def action(name: str, act: Action, summary: str, takes_id: bool = True) -> Subparser:
        own = actions.add_parser(name, help=summary, formatter_class=parser.formatter_class)
        own.add_argument("--json", action="store_true", default=argparse.SUPPRESS)
        if takes_id:
            own.add_argument("id", type=_number)
        speaker.add_arguments(own, subagents=True)
        own.set_defaults(act=act)
        return own

    add = action("add", _add, "add an item to this repo's backlog", takes_id=False)
    add.add_argument("title", help='after "--" if it starts with a dash')
    edit = action("edit", _edit, "change an item's repo, title, body or priority")
    edit.add_argument("--title")
    edit.add_argument("--repo", help='a name, a clone URL or a folder; "." is this repo')
    for own in (add, edit):
        own.add_argument("--priority", help="urgent, high, normal or low", type=str.lower)
    add.add_argument("--depends-on", type=_number, nargs="+", action="extend", metavar="ID")
    add.add_argument("--needs-plan", action="store_true")
    listing = action("list", _list, "list this repo's unfinished items", takes_id=False)
    listing.add_argument("--state", help='one state, or "all"', type=_name)
    export = action("export", _export, "write items as Markdown", takes_id=False)
    export.add_argument("ids", nargs="*", type=_number, help="default: all of this repo's")
    for own in (add, listing, export):
        own.add_argument("--repo", help="a name, a clone URL or a folder; default: this repo")
    for own in (listing, export):
        own.add_argument("--all", action="store_true", help="of every repo")

    showing = action("show", _show, "show an item, and what its next step lacks")
    showing.add_argument("--entry", type=_number, help="print this entry of its history, whole")
    action("claim", _claim, "take an item and start on it")
    move = action("move", _move, "move an item to another state")
    move.add_argument("to", type=_name)
    move.add_argument("--reason", help="required for stuck and closed")
    move.add_argument("--dry-run", action="store_true", help="only check the guards")
    record = action("record", _record, "record a plan, commit, review, diff, test run or merge")
    record.add_argument("kind", type=_name)
    record.add_argument("--sha", help="for a commit, default: HEAD")
    record.add_argument("--verdict", help="approve or changes", type=str.lower)
    record.add_argument("--plan", type=_number, help="the number of the plan reviewed")
    record.add_argument("--pr", metavar="URL")
    record.add_argument("--landed", metavar="SHA", help="the commit that a merge made")
    for own in (add, edit, record):
        text = own.add_mutually_exclusive_group()
        text.add_argument("--body")
        text.add_argument("--body-file", metavar="FILE", help='"-" is standard input')
    for name, operation, summary, needs_text in (
        ("request-review", "request_review", "ask for a review of the newest commit", False),
        ("release", "release_item", "let go of an item", False),
        ("note", "note", "add a remark", True),
        ("ask", "ask", "put a question to a person, and wait for the answer", True),
    ):
        own = action(name, _say, summary)
        own.add_argument("text", nargs=None if needs_text else "?")
        own.set_defaults(operation=operation)


def _add(board: Board, args: Args) -> None:
    fields = {name: getattr(args, name) for name in ("title", "priority", "depends_on")}
    fields.update(_repo(args), body=_body(args), needs_plan=args.needs_plan)
    made = operate(board, "create_item", {**fields, "session_id": _session(args)})
    show(args, made, words.line(read(Card, made)))


def _edit(board: Board, args: Args) -> None:
    fields = {"title": args.title, "priority": args.priority, "body": _body(args)}
    if args.repo is not None:
        fields.update(_repo(args))
    if all(value is None for value in fields.values()):
        raise Failure("say what to change: --repo, --title, --body, --body-file or --priority")
    edited = operate(board, "update_item", {"id": args.id, "session_id": _session(args), **fields})
    show(args, edited, words.by_repo([read(Card, edited)]))


def _list(board: Board, args: Args) -> None:
    listed = _listed(board, args, args.state)
    if args.json:
        print(json.dumps({"items": list(listed)}))
        return
    cards = (read(Card, each) for each in listed)
    text = words.by_repo(cards) if args.all else "\n".join(map(words.line, cards))
    print(text or 'no items; add one with "standup item add TITLE"')


def _show(board: Board, args: Args) -> None:
    if not args.entry:
        found = whole_item(board, args.id, with_texts=False)
        show(args, found.json, words.description(found))
        return
    answer = operate(board, "get_artifact", {"id": args.id, "artifact": args.entry})
    entry = read(Entry, answer)
    if entry.is_cut:
        answer = whole_entry(board, args.id, entry)
        entry = read(Entry, answer)
    show(args, answer, words.block(entry.body))


def _export(board: Board, args: Args) -> None:
    ids = args.ids or sorted(read(Card, each).id for each in _listed(board, args, "all"))
    items = [whole_item(board, id, with_texts=True) for id in ids]
    if args.json:
        print(json.dumps({"items": [each.json for each in items]}))
    else:
        print("\n".join(["# Items\n", *map(words.markdown, items)]).rstrip())


def _claim(board: Board, args: Args) -> None:
    me = speaker.identify(args)
    board.call("POST", "/sessions", {"session_id": me.session_id, **me.whereabouts()})
    repo = _step(board, args, "claim_item").repo
    if repo not in (me.place.repo_id, me.place.repo):
        warn(
            f'it is in {repo}, not this repo; to undo, run "standup item release {args.id}", '
            f'or to move it here, "standup item edit {args.id} --repo ."'
        )


def _move(board: Board, args: Args) -> None:
    fields = {"to": args.to, "reason": args.reason}
    if args.dry_run:
        request = {"id": args.id, "session_id": _session(args), "dry_run": True, **fields}
        show(args, operate(board, "transition", request), f"it could move to {args.to}")
    else:
        _step(board, args, "transition", **fields)


def _record(board: Board, args: Args) -> None:
    fields = {name: getattr(args, name) for name in ("kind", "sha", "verdict", "plan", "pr")}
    if args.kind == "commit" and not args.sha:
        fields["sha"] = try_git(args.cwd or ".", "rev-parse", "--verify", "HEAD") or None
        fields["branch"] = place_of(args.cwd or ".").active_branch
    _step(board, args, "record_artifact", body=_body(args), landed=args.landed, **fields)


def _say(board: Board, args: Args) -> None:
    _step(board, args, args.operation, text=args.text)


def _step(board: Board, args: Args, operation: str, **fields: object) -> Card:
    answer = operate(board, operation, {"id": args.id, "session_id": _session(args), **fields})
    card = read(Card, answer)
    show(args, answer, words.outcome(card, read(Details, answer)))
    return card


def _listed(board: Board, args: Args, state: str | None) -> Iterator[object]:
    """Yield the JSON of each card that the arguments ask for."""
    scope = {} if args.all else _repo(args)
    return list_cards(board, {**scope, "state": state})


def _session(args: Args) -> str | None:
    if args.as_subagent:
        return speaker.identify(args).session_id
    return speaker.find_session_id(args.session_id)


def _repo(args: Args) -> dict[str, object]:
    """The fields that name the repo. The board looks up a name, and this machine the rest."""
    here = args.cwd or "."
    typed = "." if args.repo is None else args.repo.strip()
    folder = os.path.join(here, typed)
    if typed.partition("/")[0] in ("", ".", "..") and typed and os.path.isdir(folder):
        place = speaker.shared_place(folder)
        return {"repo": place.repo_id, "clone": place.clone}
    # `desk:/home/ada/api/.git` is the identity of a repo with no remote, and not a URL.
    is_url = "@" in typed or "://" in typed or (":" in typed and ":/" not in typed)
    identity = Settings(here).resolve(typed).identity if is_url else None
    return {"repo": identity or typed}


def _body(args: Args) -> str | None:
    if args.body_file is None:
        return args.body  # type: ignore[no-any-return]
    try:
        with open(0 if args.body_file == "-" else args.body_file, encoding="utf-8-sig") as file:
            text = file.read(MAX_BODY + 1)
    except UnicodeError:
        raise Failure(f"{args.body_file} is not UTF-8 text; save it as UTF-8") from None
    if len(text) > MAX_BODY:
        raise Failure(f"{args.body_file} is over the limit of {MAX_BODY:,} characters")
    return text


def _number(text: str) -> int:
    digits = text.strip().removeprefix("#")
    if not (digits.isdecimal() and len(digits) < 13):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 7")
    return int(digits)


def _name(text: str) -> str:
    return text.strip().lower().replace("-", "_")

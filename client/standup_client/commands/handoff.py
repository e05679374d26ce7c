"""park and resume."""

from __future__ import annotations

import argparse
import os
import re
import shlex
from collections.abc import Iterator, Sequence

from standup_client import sharing
from standup_client.api.board import Board, session_path
from standup_client.api.records import read
from standup_client.api.rows import Handoff, Row, fetch_rows, matching
from standup_client.base import config
from standup_client.base.errors import Failure, Refused
from standup_client.base.redact import safe_line
from standup_client.base.text import count, plain, short_id
from standup_client.commands import listing, speaker
from standup_client.commands.posting import post_or_queue
from standup_client.commands.running import Parser, harmlessly, show, warn
from standup_client.git import carry
from standup_client.git.checkout import Checkout, enclosing_checkout, place_of, same_repo
from standup_client.git.run import try_git
from standup_client.git.snapshot import Snapshot
from standup_client.relay import control, requests
from standup_client.watch.words import describe

_NOT_CARRIED = "the work was not carried, and exists only on this machine"


def park(parser: Parser) -> int:
    parser.add_argument("--reason", default="parked by hand")
    parser.add_argument(
        "--carry", action="store_true", help="push a snapshot of the work to the repo's remote"
    )
    speaker.add_arguments(parser)
    args = parser.parse()
    with harmlessly("the work is not confirmed as parked or carried"), Board.configured() as board:
        me = speaker.identify(args)
        handoff = carry.Handoff(safe_line(args.reason), me.place.path)
        if checkout := enclosing_checkout(args.cwd or "."):
            dirty, unpushed = carry.unsaved_work(checkout.root)
            handoff = handoff._replace(dirty=dirty, unpushed=unpushed)
        # Made now, since the push may be much later. Nothing is pushed until the board has parked.
        carries = args.carry or config.load().carry
        snapshot = _make_snapshot(checkout, me.session_id) if carries else None
        body = {**me.whereabouts(), "handoff": sharing.public(handoff, config.FACTS)}
        row = post_or_queue(board, me, session_path(me.session_id, "park"), body, snapshot)
        if row is None:
            show(args, {"queued": True}, "")
            return 0
        lines = [f'parked; another session can take over with "standup resume {_handle(row)}"']
        if checkout and snapshot and _push(checkout, snapshot):
            body = {"handoff": sharing.public(carry.handoff_of(snapshot), config.FACTS)}
            row = post_or_queue(board, me, session_path(me.session_id, "snapshot"), body) or row
            lines.append(f"the work is on the remote, at {snapshot.ref}")
            if snapshot.left_behind:
                names = _some(snapshot.left_behind, snapshot.left_behind_count)
                lines.append(f"untracked files that stay here: {names}")
        show(args, row, "\n".join(lines))
    return 0


def resume(parser: Parser) -> int:
    parser.add_argument("id", nargs="?", help="any unique prefix; without one, list parked work")
    parser.add_argument(
        "--anyway", action="store_true", help="take it although some work is only on its machine"
    )
    listing.add_scope(parser)
    speaker.add_arguments(parser)
    args = parser.parse()
    with Board.configured() as board:
        repo = None if args.id else listing.scope(args)
        for_agent = listing.may_reach_agent(args, speaker.find_session_id(args.session_id))
        about, rows = fetch_rows(board, repo, for_agent)
        parked = [row for row in rows if row.type == "parked"]
        if args.id:
            return _take(board, args, _choose(parked, args.id))
    lines = [f"{describe(row, about.now)}  [{row.parked_because}]" for row in parked]
    data = {"sessions": [row.raw for row in parked]}
    show(args, data, "\n".join(lines) or "no parked work")
    return 0


def _make_snapshot(checkout: Checkout | None, session_id: str) -> Snapshot | None:
    try:
        if checkout is None:
            raise Failure("this folder is not in a git repo")
        written = control.ask(requests.Written(session_id, checkout.root), requests.Paths)
        return carry.make_snapshot(checkout, session_id, written.paths if written else ())
    except Failure as failure:
        warn(f"{_NOT_CARRIED}: {failure}")
        return None


def _push(checkout: Checkout, snapshot: Snapshot) -> bool:
    try:
        carry.push_snapshot(checkout.root, snapshot)
    except Failure as failure:
        warn(f"{_NOT_CARRIED}: {failure}")
        return False
    return True


def _choose(parked: list[Row], prefix: str) -> Row:
    matches = matching(parked, prefix)
    if not matches:
        raise Failure(
            f'no parked work matches "{prefix}"; it may be taken. See "standup resume --all"'
        )
    if len(matches) > 1:
        raise Failure(f'"{prefix}" matches {_some([row.session_id for row in matches])}; give more')
    return matches[0]


def _take(board: Board, args: argparse.Namespace, parked: Row) -> int:
    """The work is fetched and restored first, so that being cut off leaves it parked."""
    me, checkout = speaker.identify(args), enclosing_checkout(args.cwd or ".")
    if parked.repo_id not in ("", me.place.repo_id) and not args.anyway:
        raise Failure(f"that work is in {parked.repo_id}; run this there, or add --anyway")
    restored = None
    if _is_here(parked, checkout):
        directions = f"The work is on this machine, in {plain(parked.handoff.path)}"
    elif parked.handoff.ref and checkout and parked.repo_id == me.place.repo_id:
        restored = _restore(checkout, parked, me.session_id)
        me = speaker.at_place(me.session_id, None, place_of(restored))
        arrival = f"The work is restored in a new worktree. Continue there: {plain(restored)}"
        directions = "\n".join([arrival, *_not_carried(parked)])
    else:
        directions = _from_afar(parked, args.anyway)

    heir = {**me.whereabouts(), "session_id": me.session_id, "owner": parked.owner}
    try:
        taken = board.call("POST", session_path(parked.session_id, "take"), heir)
    except Refused as refusal:
        if restored and checkout:
            try_git(checkout.root, "worktree", "remove", "--force", restored)
            try_git(checkout.root, "branch", "-D", me.place.active_branch or "")
        if refusal.status == 404:
            raise Failure("another session has just taken that work") from None
        raise
    facts = {"goal": parked.goal, "step": parked.current_step, "claims": ", ".join(parked.claims)}
    lines = [f"{name}: {value}" for name, value in facts.items() if value]
    text = "\n".join([f"took over {parked.handle} from {parked.machine}", *lines, directions])
    show(args, {"session": taken, "worktree": restored, "directions": directions}, text)
    return 0


def _is_here(parked: Row, checkout: Checkout | None) -> bool:
    """A snapshot is preferred to another clone's folder, which may be another person's."""
    path = parked.handoff.path
    if parked.machine != config.load().machine or not os.path.isdir(path):
        return False
    return not parked.handoff.ref or same_repo(enclosing_checkout(path), checkout)


def _restore(checkout: Checkout, parked: Row, heir: str) -> str:
    commit = carry.fetch_snapshot(checkout, parked.handoff.ref, parked.handoff.commit)
    name = re.sub(r"[^\w-]", "-", f"{parked.handle[:20]}-{short_id(heir)[:20]}")
    # A folder that is there already may hold newer work, so it is never used again.
    folder = stem = os.path.join(checkout.main_root, ".standup", "resumed", name)
    while os.path.lexists(folder):
        folder = f"{stem}-{os.urandom(2).hex()}"
    carry.restore(checkout, commit, folder, carry.free_branch(checkout.root, parked.active_branch))
    return folder


def _not_carried(parked: Row) -> Iterator[str]:
    handoff = parked.handoff
    if handoff.left_behind:
        names = _some(handoff.left_behind, handoff.left_behind_count)
        yield f"Still only {_place(parked)}: {names}"
    if handoff.outdated:
        yield f"The snapshot is from an earlier park. Any later change is only {_place(parked)}"


def _stranded(handoff: Handoff) -> str:
    kinds = {"uncommitted file": handoff.dirty, "unpushed commit": handoff.unpushed}
    counted = " and ".join(count(number, noun) for noun, number in kinds.items() if number)
    uncounted = handoff.path and None in kinds.values()
    return counted or ("whatever was not pushed" if uncounted else "")


def _place(parked: Row) -> str:
    return f"on {parked.machine}, in {plain(parked.handoff.path)}"


def _from_afar(parked: Row, anyway: bool) -> str:
    stranded, place = _stranded(parked.handoff), _place(parked)
    if stranded and not anyway:
        raise Failure(
            f"not taken: some of the work ({stranded}) exists only {place}. "
            'Run "standup park --carry" there, or add --anyway to go on without it'
        )
    fetch = f"Get the pushed work with: git fetch && git switch {shlex.quote(parked.active_branch)}"
    lines = [fetch if parked.active_branch else "It was on no branch."]
    return "\n".join([*lines, f"Still only {place}: {stranded}"] if stranded else lines)


def _handle(row: object) -> str:
    return shlex.quote(read(Row, row).handle)


def _some(names: Sequence[str], total: int = 0) -> str:
    shown = [plain(name, 200) for name in names[: carry.MAX_NAMED]]
    more = max(total, len(names)) - len(shown)
    return ", ".join(shown) + (f" and {more} more" if more else "")

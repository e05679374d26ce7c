"""Which session a verb speaks for, and where that session is."""

from __future__ import annotations

import argparse
import os
from typing import NamedTuple

from standup_client import sharing
from standup_client.agents import shells
from standup_client.base import config, processes
from standup_client.base.errors import Failure
from standup_client.base.loose import Fields
from standup_client.base.redact import safe_line
from standup_client.git.checkout import Place, place_of


class Speaker(NamedTuple):
    session_id: str
    parent_id: str | None
    place: Place
    # How many earlier posts the relay still holds for the board.
    backlog: int = 0

    def whereabouts(self, wait_for_gh: float = 0) -> dict[str, object]:
        from standup_client.git.pulls import pull_request

        place = self.place
        fields: dict[str, object] = {"machine": config.load().machine, **place._asdict()}
        pull = pull_request(place.path, place.repo_id, place.active_branch, wait_for_gh)
        fields["active_pr"] = pull and sharing.public(pull, config.FACTS)
        if self.parent_id:
            fields["parent_session_id"] = self.parent_id
        return fields


def add_arguments(parser: argparse.ArgumentParser, subagents: bool = False) -> None:
    parser.add_argument("--session-id", help="default: the session that runs this command")
    parser.add_argument("--cwd", help="default: the current folder")
    parser.set_defaults(as_subagent=None)
    if subagents:
        parser.add_argument(
            "--as-subagent", metavar="LABEL", help="speak as a subagent with a row of its own"
        )


def identify(args: argparse.Namespace, hook: Fields | None = None) -> Speaker:
    hook = hook or Fields(None)
    session_id = find_session_id(args.session_id, hook)
    if session_id is None:
        raise Failure("this is not inside an agent's session; pass --session-id ID")
    folder = args.cwd or hook.text("cwd") or next(iter(hook.texts("workspace_roots")), ".")
    if not os.path.isdir(folder):
        raise Failure(f"--cwd: {folder} is not a folder")
    place = shared_place(folder)
    require_shared_session(session_id)
    if args.as_subagent:
        label = safe_line(args.as_subagent, 80).strip()
        return at_place(f"{session_id}:{label}", session_id, place)
    return at_place(session_id, None, place)


def at_place(session_id: str, parent_id: str | None, place: Place) -> Speaker:
    """Tells the relay where the session is, which says more than the folder that hooks report."""
    from standup_client.relay import control, requests

    backlog = control.ask(requests.Moved(session_id, place.path), requests.Backlog)
    return Speaker(session_id, parent_id, place, backlog.posts if backlog else 0)


def shared_place(folder: str) -> Place:
    """The folder's place, for the board. Raises if its repo is kept off the board."""
    sharing.require_shared(folder)
    return place_of(folder)


def require_shared_session(session_id: str | None) -> None:
    """Raises if the session's own repo is kept off the board, wherever the verb is run."""
    if session_id is None:
        return
    from standup_client.relay import control, requests

    answer = control.ask(requests.Sharing(session_id), requests.Consents)
    if answer and sharing.any_is_off(answer.consents):
        raise sharing.Withheld(
            "nothing was sent, because standup.share in git's configuration "
            "keeps this session's repo off the board"
        )


def find_session_id(given: str | None = None, hook: Fields | None = None) -> str | None:
    if named := given or (hook and (hook.text("session_id") or hook.text("conversation_id"))):
        return named
    inherited = shells.session_ids()
    if len(inherited) == 1 and not shells.has_agent_without_id():
        return inherited[0]
    # With none, or with several because one agent started another, the nearest process decides.
    return _of_ancestor(inherited) or next(iter(inherited), None)


def _of_ancestor(preferred: list[str]) -> str | None:
    from standup_client.relay import control, requests

    relay = control.ask(requests.Status(), requests.RelayStatus)
    if relay is None or not relay.sessions:
        return None
    sessions = sorted(relay.sessions, key=lambda session: session.session_id not in preferred)
    for process in processes.lineage(os.getppid()):
        for session in sessions:
            if session.pid == process.pid:
                return session.session_id
    return None

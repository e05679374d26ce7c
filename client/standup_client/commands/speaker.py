"""Which session a verb speaks for, and where that session is."""

from __future__ import annotations

import argparse
import os
from typing import NamedTuple

from standup_client import config, processes
from standup_client.errors import Failure
from standup_client.git.checkout import Place, place_of
from standup_client.git.pulls import pull_request
from standup_client.redact import safe_line
from standup_client.relay import control
from standup_client.shapes import Fields

SESSION_VARIABLES = (
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_SESSION_ID",
    "CODEX_THREAD_ID",
    "GEMINI_SESSION_ID",
    "CURSOR_CONVERSATION_ID",
)


class Speaker(NamedTuple):
    session_id: str
    parent_id: str | None
    place: Place

    def whereabouts(self, wait_for_gh: float = 0) -> dict[str, object]:
        place = self.place
        fields: dict[str, object] = {"machine": config.load().machine, **place._asdict()}
        pull = pull_request(place.path, place.repo_id, place.active_branch, wait_for_gh)
        fields["active_pr"] = pull and pull.for_board()
        if self.parent_id:
            fields["parent_session_id"] = self.parent_id
        else:
            control.ask("moved", {"session_id": self.session_id, "path": place.path})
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
    if args.as_subagent:
        label = safe_line(args.as_subagent, 80).strip()
        return Speaker(f"{session_id}:{label}", session_id, place_of(folder))
    return Speaker(session_id, None, place_of(folder))


def find_session_id(given: str | None = None, hook: Fields | None = None) -> str | None:
    if named := given or (hook and (hook.text("session_id") or hook.text("conversation_id"))):
        return named
    inherited = list(dict.fromkeys(filter(None, map(os.environ.get, SESSION_VARIABLES))))
    # Gemini CLI gives its shell no id, so any that is there belongs to an agent that started it.
    if len(inherited) == 1 and "GEMINI_CLI" not in os.environ:
        return inherited[0]
    # With none, or with several because one agent started another, the nearest process decides.
    return _of_ancestor(inherited) or next(iter(inherited), None)


def _of_ancestor(preferred: list[str]) -> str | None:
    sessions = control.ask("status").children("sessions")
    sessions.sort(key=lambda session: session.text("session_id") not in preferred)
    for process in processes.lineage(os.getppid()) if sessions else ():
        for session in sessions:
            if session.number("pid") == process.pid:
                return session.text("session_id")
    return None

"""A session's state, in the form that `POST /events` takes."""

from __future__ import annotations

from itertools import islice

from standup_client.git.checkout import same_repo
from standup_client.relay.mailbox import Question
from standup_client.relay.session import Session
from standup_client.relay.state import State, Survey
from standup_client.text import plain

MAX_FILES = 500
MAX_PATH = 400


def is_ready(state: State, session: Session) -> bool:
    """A report waits for git to name the repo, and a goodbye for what must be parked."""
    if session.ended_at and not session.parking:
        return True
    survey = state.surveys.get(session.root)
    return bool(survey and survey.place) and not (session.ended_at and session.handoff is None)


def report(
    state: State, session: Session, question: Question | None, with_files: bool
) -> dict[str, object]:
    if session.ended_at and not session.parking:
        return {"session_id": session.session_id, "ended": True, "discovered": session.discovered}
    survey, now = state.surveys[session.root], state.clock()
    assert survey.place is not None
    fields = {
        "session_id": session.session_id,
        "ended": bool(session.ended_at),
        "crashed": session.crashed,
        "vouched": bool(session.pid),
        "discovered": session.discovered,
        "agent": session.agent,
        **survey.place._asdict(),
        "active_pr": survey.pull_request,
        "worktrees": survey.worktrees,
        "state": session.state,
        "state_age": _age(session.state_since, now),
        "quiet_for": _age(session.active_at, now),
        "waiting_for": session.waiting_for,
        "activity": session.activity,
        "last_prompt": session.last_prompt,
        "title": session.title,
        "tokens": session.tokens,
        "subagents": [
            {"agent_id": agent_id, "label": subagent.label, "age": _age(subagent.started_at, now)}
            for agent_id, subagent in session.subagents.items()
        ],
        "turn": session.turn,
        "worked": session.worked,
        "park": session.handoff,
        "question": question
        and {
            "greet": question.greet,
            "touches": [touch._asdict() for touch in question.touches],
            "told": list(session.told),
        },
    }
    # What is empty is the board's default.
    present = {name: value for name, value in fields.items() if value}
    return {**present, **_files(state, session, survey)} if with_files else present


def _files(state: State, session: Session, home: Survey) -> dict[str, object]:
    """Its changes in every worktree of this repo that it has written to, its own edits first."""
    edited: dict[str, str] = {}
    found: dict[str, str] = {}
    for root in dict.fromkeys([session.root, *session.edited]):
        survey = state.surveys.get(root, Survey(None))
        if root != session.root and not same_repo(survey.checkout, home.checkout):
            continue
        known = survey.files or {}
        found.update(known)
        for path, at in session.edited.get(root, {}).items():
            edited[path] = known.get(path, "") if at < survey.files_at else ""
    if home.checkout and home.files is None and not edited:
        return {}
    everything = {**edited, **found, **edited}
    files = {
        plain(path, MAX_PATH): digest for path, digest in islice(everything.items(), MAX_FILES)
    }
    return {
        "files": files,
        "files_omitted": len(everything) - len(files),
        "edited": [plain(path, MAX_PATH) for path in islice(edited, MAX_FILES)],
    }


def _age(moment: float, now: float) -> float:
    return round(max(now - moment, 0), 3)

"""The one name by which every view shows a row."""

from typing import Literal, NamedTuple

from board.presence.model import Session

Source = Literal["person", "goal", "title", "task", "label", "branch", "repo"]


class RowName(NamedTuple):
    text: str
    source: Source


def for_owner(session: Session) -> RowName:
    """The name that a row's owner sees. A prompt is never one: it may be `yes` or `/exit`."""
    if not (session.given_name or session.goal):
        if session.title:
            return RowName(session.title, "title")
        if session.task:
            return RowName(session.task, "task")
    return for_others(session)


def for_others(session: Session) -> RowName:
    """The name that teammates and agents see, which holds nothing that came from a prompt."""
    if session.given_name:
        return RowName(session.given_name, "person")
    if session.goal:
        return RowName(session.goal, "goal")
    if session.parent_session_id:
        return RowName(session.session_id.removeprefix(f"{session.parent_session_id}:"), "label")
    work = " · ".join(filter(None, (session.active_branch, session.commit_subject)))
    if work:
        return RowName(work, "branch")
    return RowName(by_repo(session.agent, session.repo), "repo")


def by_repo(agent: str | None, repo: str | None) -> str:
    """The name of a session of which nothing more is known, such as `codex in api`."""
    who = agent or "A session"
    return f"{who} in {repo}" if repo else who

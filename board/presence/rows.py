"""A session as viewers get it: encoded once per change, not once per reader."""

from operator import attrgetter
from typing import NamedTuple

from pydantic_core import to_json

from board.presence.model import Session, State, name_of, same_name
from board.presence.overlaps import Overlap
from board.presence.states import Standing

# The fields of a session that viewers get. One that is not listed is seen by nobody.
_FOR_EVERYONE = (
    *("owner", "session_id", "machine", "repo", "repo_id", "path", "type", "agent"),
    *("started_at", "registered_at", "active_at", "narrative_updated_at"),
    *("waiting_for", "goal", "current_step", "activity", "commit_subject"),
    *("active_branch", "active_pr", "worktrees", "files_omitted"),
    *("parent_session_id", "subagents", "handoff", "tokens"),
)
_FOR_OWNER = ("last_prompt", "title")
_VISIBLE = (*_FOR_EVERYONE, *_FOR_OWNER)
_visible_values = attrgetter(*_VISIBLE)
_RANKS = {state: rank for rank, state in enumerate(State)}


class Row(NamedTuple):
    session: Session
    standing: Standing
    for_owner: bytes
    for_others: bytes

    def seen_by(self, owner: str) -> bytes:
        return self.for_owner if owner == self.session.owner else self.for_others

    def is_in(self, repo: str | None) -> bool:
        """By identity or by name. A row with no identity matches an identity's name."""
        session = self.session
        if repo is None or repo == session.repo_id or same_name(repo, session.repo):
            return True
        return session.repo_id is None and same_name(session.repo, name_of(repo))


def encode(session: Session, standing: Standing, overlaps: list[Overlap], team: bool) -> Row:
    view: dict[str, object] = dict(zip(_VISIBLE, _visible_values(session), strict=True))
    view.update(
        state=standing.state.value,
        state_since=standing.since,
        rank=_RANKS[standing.state],
        dormant=standing.dormant,
        claims=list(dict.fromkeys(claim.item for claim in session.claims)),
        files=list(session.files),
        overlaps=overlaps,
    )
    if standing.state is not session.state:
        view.update(waiting_for=None, activity=None)
    whole = to_json(view)
    if not (team and any(map(view.get, _FOR_OWNER))):
        return Row(session, standing, whole, whole)
    return Row(session, standing, whole, to_json(view | dict.fromkeys(_FOR_OWNER)))

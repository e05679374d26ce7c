"""A session as viewers get it: encoded once per change, not once per reader."""

from dataclasses import dataclass
from operator import attrgetter

from pydantic_core import to_json

from board.presence import names
from board.presence.ledger import Ledger
from board.presence.model import Key, Session, SessionState, name_of, same_name
from board.presence.overlaps import Overlap
from board.presence.states import ShownState, shown_state_of
from board.presence.views import BY_ITSELF, Placement, view_of

# The fields of a session that viewers get. One that is not listed is seen by nobody.
_FOR_EVERYONE = (
    *("owner", "session_id", "machine", "repo", "repo_id", "path", "type", "agent"),
    *("started_at", "registered_at", "active_at", "narrative_updated_at"),
    *("waiting_for", "goal", "current_step", "activity", "commit_subject"),
    *("active_branch", "active_pr", "worktrees", "files_omitted"),
    *("parent_session_id", "subagents", "handoff", "tokens"),
)
_values_for_everyone = attrgetter(*_FOR_EVERYONE)
_RANKS = {state: rank for rank, state in enumerate(SessionState)}
# What only the owner sees is encoded last, from here on. In a string, these quotes are escaped.
_OWNERS_PART = b',"name":'


@dataclass(slots=True, eq=False)
class Row:
    """It is encoded for its owner at once, and for anyone else when they first ask."""

    session: Session
    # The same, with its work items among its claims.
    with_items: Session
    shown: ShownState
    # What its owner sees it called.
    name: str
    placement: Placement
    overlapping: tuple[Key, ...]
    for_owner: bytes
    _for_others: bytes = b""
    _owners_view: bytes = b""
    _others_view: bytes = b""

    @property
    def for_others(self) -> bytes:
        """The row for teammates and agents, with no title or prompt."""
        if not self._for_others:
            shared = self.for_owner[: self.for_owner.rindex(_OWNERS_PART)]
            name = names.for_others(self.session).text
            rest = to_json({"name": name, "title": None, "last_prompt": None})
            encoded = b"%b,%b" % (shared, rest[1:])
            # One copy is kept where the two are alike.
            self._for_others = self.for_owner if encoded == self.for_owner else encoded
        return self._for_others

    def seen_by(self, owner: str) -> bytes:
        return self.for_owner if owner == self.session.owner else self.for_others

    def with_view(self, is_own: bool) -> bytes:
        """The row with its `view`, which says where and how to draw it."""
        if is_own:
            self._owners_view = self._owners_view or self._encode_view(is_own)
            return self.for_owner[:-1] + self._owners_view
        self._others_view = self._others_view or self._encode_view(is_own)
        return self.for_others[:-1] + self._others_view

    def looks_like(self, other: "Row") -> bool:
        return self.for_owner == other.for_owner and self._look() == other._look()

    def is_in(self, repo: str | None) -> bool:
        """By identity or by name. A row with no identity matches an identity's name."""
        session = self.session
        if repo is None or repo == session.repo_id or same_name(repo, session.repo):
            return True
        return session.repo_id is None and same_name(session.repo, name_of(repo))

    def _look(self) -> tuple[object, ...]:
        """What its views depend on, beyond the row that its owner gets."""
        return self.placement, self.session.given_name, self.session.task

    def _encode_view(self, is_own: bool) -> bytes:
        state, has_overlaps = self.shown.state, bool(self.overlapping)
        view = view_of(self.with_items, state, self.placement, has_overlaps, is_own)
        return b',"view":%b}' % to_json(view)


def encode(ledger: Ledger, session: Session, now: float) -> Row:
    """A listed session's row, with all that the ledger knows of it."""
    key = session.key
    with_items = ledger.with_items(session)
    shown = shown_state_of(session, now)
    name = names.for_owner(session).text
    overlaps = ledger.overlaps.of(key)
    overlapping = ledger.overlaps.partners(key) if overlaps else ()
    placement = ledger.placements.of(session)
    encoded = _json(with_items, shown, name, overlaps)
    return Row(session, with_items, shown, name, placement, overlapping, encoded)


def encode_unlisted(session: Session, now: float) -> Row:
    """The row of a session that has since changed or gone."""
    shown = shown_state_of(session, now)
    name = names.for_owner(session).text
    return Row(session, session, shown, name, BY_ITSELF, (), _json(session, shown, name, []))


def _json(session: Session, shown: ShownState, name: str, overlaps: list[Overlap]) -> bytes:
    fields: dict[str, object] = dict(zip(_FOR_EVERYONE, _values_for_everyone(session), strict=True))
    fields.update(
        state=shown.state.value,
        state_since=shown.since,
        rank=_RANKS[shown.state],
        dormant=shown.dormant,
        claims=list(dict.fromkeys(claim.item for claim in session.claims))
        if session.claims
        else (),
        files=list(session.files),
        overlaps=overlaps,
        name=name,
        title=session.title,
        last_prompt=session.last_prompt,
    )
    if shown.state is not session.state:
        fields.update(waiting_for=None, activity=None)
    return to_json(fields)

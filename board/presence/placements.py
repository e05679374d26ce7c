"""Where each row goes among the others, kept current at the cost of what changed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from board.presence.model import Key, Session
from board.presence.views import BY_ITSELF, Placement, sort_key

MAX_DEPTH = 5


class Placements:
    """A subagent goes under its parent, and a row with no `repo_id` joins the repo of its name."""

    def __init__(
        self,
        find: Callable[[Key], Session | None],
        children: Callable[[Key], Iterable[Key]],
        on_change: Callable[[Key], None],
    ) -> None:
        self._find = find
        self._children = children
        self._on_change = on_change
        # Both are by a repo's name in lower case.
        self._identities: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._unidentified: defaultdict[str, set[Key]] = defaultdict(set)

    def of(self, session: Session) -> Placement:
        joined = None if session.repo_id else self._only_identity(session.repo.lower())
        if joined is None and session.parent_session_id is None:
            return BY_ITSELF
        return Placement(joined, self._ancestry(session))

    def update(self, key: Key, before: Session | None, after: Session | None) -> None:
        """Notes a change of one session, and tells of each other row that it moves."""
        if before and after and _deciding_facts(before) == _deciding_facts(after):
            return
        if before:
            self._count(before, -1)
        if after:
            self._count(after, 1)
        generation = [key]
        for _ in range(MAX_DEPTH):
            generation = [child for parent in generation for child in self._children(parent)]
            for child in generation:
                self._on_change(child)

    def _count(self, session: Session, change: int) -> None:
        name = session.repo.lower()
        identity_before = self._only_identity(name)
        if session.repo_id:
            self._identities[name][session.repo_id] += change
            self._identities[name] = +self._identities[name]  # Drops the counts of zero.
        elif change > 0:
            self._unidentified[name].add(session.key)
        else:
            self._unidentified[name].remove(session.key)
        if self._only_identity(name) != identity_before:
            for key in self._unidentified[name]:
                self._on_change(key)
        if not (self._identities[name] or self._unidentified[name]):
            del self._identities[name], self._unidentified[name]

    def _only_identity(self, name: str) -> str | None:
        """The identity of the repo with this name. Between two such repos it does not guess."""
        identities = self._identities.get(name)
        return next(iter(identities)) if identities and len(identities) == 1 else None

    def _ancestry(self, session: Session) -> str:
        # The limit also ends the walk for rows that are each other's parents.
        ancestry = ""
        for _ in range(MAX_DEPTH):
            parent = session.parent and self._find(session.parent)
            if parent is None:
                break
            ancestry = sort_key(parent) + ancestry
            session = parent
        return ancestry


def _deciding_facts(session: Session) -> tuple[object, ...]:
    return session.repo, session.repo_id, session.parent_session_id, session.started_at

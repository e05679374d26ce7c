"""The sessions of one owner, or of the team, with a journal that can undo changes."""

from collections import Counter
from collections.abc import Iterable, Iterator

from board.errors import NotFound, TooMany
from board.presence.clones import Clones
from board.presence.held_items import HeldItem, HeldItems, row_of, rows_for
from board.presence.model import Key, Session, are_coworkers
from board.presence.overlaps import Overlaps
from board.presence.placements import Placements

MAX_ROWS = 5000


class Ledger:
    def __init__(self, sessions: Iterable[Session] = ()) -> None:
        # These two change only after a commit, so the journal does not cover them.
        self.held_items = HeldItems()
        self.clones = Clones()
        self._listed: dict[Key, Session] = {}
        # Expired sessions, and parked rows that were taken: those answer a repeated take, and
        # tell the old session.
        self._unlisted: dict[Key, Session] = {}
        self._children: dict[Key, set[Key]] = {}
        self._counts: Counter[str] = Counter()
        # Sessions that are as they were, but whose rows now read differently.
        self.stale_rows: set[Key] = set()
        self.overlaps = Overlaps(self.stale_rows.add)
        self.placements = Placements(self.get, self.children, self.stale_rows.add)
        self.journal: list[tuple[Key, Session | None]] = []
        for session in sessions:
            self._set(session.key, session)

    def with_sessions(self, sessions: Iterable[Session]) -> "Ledger":
        """A new ledger of these sessions, which knows the same items and clones."""
        ledger = Ledger(sessions)
        ledger.held_items, ledger.clones = self.held_items, self.clones
        return ledger

    def __iter__(self) -> Iterator[Session]:
        return iter(self._listed.values())

    def get(self, key: Key) -> Session | None:
        return self._listed.get(key)

    def require(self, key: Key) -> Session:
        if session := self.get(key):
            return session
        raise NotFound("session_id: no such session on the board")

    def taken(self, key: Key) -> Session | None:
        session = self._unlisted.get(key)
        return session if session and session.takeover else None

    def stored(self, key: Key) -> Session | None:
        return self._listed.get(key) or self._unlisted.get(key)

    def everything(self) -> list[Session]:
        return [*self._listed.values(), *self._unlisted.values()]

    def children(self, key: Key) -> list[Key]:
        return list(self._children.get(key, ()))

    def expired_children(self, key: Key) -> list[Session]:
        return [each for each in self._unlisted.values() if each.expired and each.parent == key]

    def process_of(self, session: Session) -> Session:
        """The row that tells whether a session is alive. A subagent has no process of its own."""
        return (session.parent and self.get(session.parent)) or session

    def coworkers(self, session: Session) -> Iterator[Session]:
        return (other for other in self if are_coworkers(session, other))

    def row_of(self, item: HeldItem) -> Key | None:
        return row_of(item.holder, self.get)

    def items_on(self, key: Key) -> list[HeldItem]:
        """The work items that this row shows among its claims."""
        near = self.held_items.near(key)
        return [item for item in near if self.row_of(item) == key] if near else []

    def with_items(self, session: Session) -> Session:
        """The session as it is shown, with its work items among its claims. Never to be stored."""
        items = self.items_on(session.key)
        if not items:
            return session
        return session._replace(claims=(*session.claims, *(item.claim for item in items)))

    def note_holder(self, id: int, item: HeldItem | None) -> None:
        """Learns who holds a work item, now that the item is committed."""
        before = self.held_items.remove(id)
        if item:
            self.held_items.add(item)
        for changed in filter(None, (before, item)):
            self.stale_rows.update(rows_for(changed.holder))

    def put(self, session: Session) -> Session:
        key = session.key
        if session.is_listed and key not in self._listed and self._counts[key.owner] >= MAX_ROWS:
            raise TooMany(f"session_id: you have {MAX_ROWS} rows, which is the limit; remove some")
        self.journal.append((key, self.stored(key)))
        self._set(key, session)
        return session

    def remove(self, key: Key) -> None:
        if before := self.stored(key):
            self.journal.append((key, before))
            self._set(key, None)

    def undo(self, keep: int = 0) -> None:
        """Goes back to when the journal had `keep` entries."""
        while len(self.journal) > keep:
            self._set(*self.journal.pop())

    def _set(self, key: Key, session: Session | None) -> None:
        self._unlisted.pop(key, None)
        if session and not session.is_listed:
            self._unlisted[key], session = session, None
        if before := self._listed.get(key):
            self._counts[key.owner] -= 1
            if parent := before.parent:
                self._children[parent].remove(key)
                if not self._children[parent]:
                    del self._children[parent]
        if session:
            self._listed[key] = session
            self._counts[key.owner] += 1
            if parent := session.parent:
                self._children.setdefault(parent, set()).add(key)
        elif before:
            del self._listed[key]
        self.overlaps.update(key, session)
        self.placements.update(key, before, session)
        for item in self.held_items.near(key):
            self.stale_rows.update(rows_for(item.holder))

"""Presence's view of who holds each work item.

An item's holder is stored on the item and nowhere else. This index is rebuilt from the items at
each start, and changes only once an item has been committed.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from board.presence.model import DONE, Claim, Key, Session


class HeldItem(NamedTuple):
    id: int
    holder: Key
    # How it is shown among a row's claims.
    claim: Claim
    by_runner: bool


class Transfer(NamedTuple):
    """Items that pass to an heir or, with no heir, are let go."""

    items: list[HeldItem]
    heir: Key | None = None
    # Their holder's owner has lost access, so not even a runner will come back for them.
    is_eviction: bool = False


class HeldItems:
    def __init__(self) -> None:
        self._by_id: dict[int, HeldItem] = {}
        self._by_family: dict[Key, dict[int, HeldItem]] = {}

    def __iter__(self) -> Iterator[HeldItem]:
        return iter(self._by_id.values())

    def near(self, key: Key) -> list[HeldItem]:
        """The items that could show on this row, or that a change to it could move to another."""
        if not self._by_id:
            return []
        return list(self._by_family.get(_family(key), {}).values())

    def add(self, item: HeldItem) -> None:
        self._by_id[item.id] = item
        self._by_family.setdefault(_family(item.holder), {})[item.id] = item

    def remove(self, id: int) -> HeldItem | None:
        item = self._by_id.pop(id, None)
        if item:
            family = _family(item.holder)
            del self._by_family[family][id]
            if not self._by_family[family]:
                del self._by_family[family]
        return item


def rows_for(holder: Key) -> list[Key]:
    """The rows that can stand for a holder, best first.

    They are its parked row, its own, and for a subagent `parent:label` its parent's parked row.
    """
    parts = holder.session_id.split(":")
    parents = [Key(holder.owner, ":".join(parts[:end])) for end in range(len(parts) - 1, 0, -1)]
    return [holder.parked, holder, *(parent.parked for parent in parents)]


def row_of(holder: Key, find: Callable[[Key], Session | None]) -> Key | None:
    """The row that shows a holder's items. There is none once it has ended or is done."""
    for key in rows_for(holder):
        if session := find(key):
            return None if session.type == DONE else key
    return None


def _family(key: Key) -> Key:
    """One key for a session, its subagents and their parked rows."""
    return Key(key.owner, key.session_id.removeprefix("parked:").partition(":")[0])

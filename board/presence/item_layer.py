"""What presence asks of work items, which it does not import."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import NamedTuple, TypeVar

from board.presence.held_items import Transfer
from board.presence.ledger import Ledger
from board.storage.database import Statement

T = TypeVar("T")


class ExtraWrites(NamedTuple):
    """Writes that go into the same transaction as a rule's changes to sessions."""

    statements: Sequence[Statement] = ()
    # Called once they are committed, and before any row is shown.
    on_commit: Callable[[Ledger], None] = lambda ledger: None


class ItemLayer:
    """A board with no items. The items layer puts a subclass in its place."""

    def in_turn(self, work: Awaitable[T]) -> Awaitable[T]:
        """Runs the work while nothing else changes an item."""
        return work

    def transferring(self, transfer: Transfer, now: float) -> ExtraWrites:
        """The writes that give these items their new holder."""
        return ExtraWrites()

    async def owners_in(self, owner: str, repo_id: str) -> set[str]:
        """Who has items in a repo, of those that this owner can see."""
        return set()

    async def moving(self, owner: str, old_ids: Collection[str], repo_id: str) -> ExtraWrites:
        """The writes that move items and switches to their repo's new identity."""
        return ExtraWrites()

    async def file_strays(self, owner: str) -> None:
        """Moves items that were filed under a name or a URL into the repo that it means."""

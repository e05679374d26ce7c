"""The clones that have reported to the board, and the identity that each gave its repo."""

from collections.abc import Iterator

from board.fields import Value
from board.presence import identities
from board.presence.model import Clone

DAY = 24 * 3600
# A clone that has been silent for this long may have been deleted.
IN_USE_FOR = 14 * DAY
MAX_CLONES = 2000


class KnownClone(Value):
    owner: str
    repo_id: str
    clone: Clone
    seen_at: float
    # Its last identity, if that may be the same repo under another name.
    came_from: str | None = None
    moved_at: float = 0
    # The items, claims and parked work of `came_from` have moved with it.
    was_followed: bool = False

    @property
    def key(self) -> tuple[str, str]:
        return self.owner, self.clone.id

    def may_also_be(self, repo_id: str, now: float) -> bool:
        if repo_id in self.clone.former_ids:
            return True
        if identities.digest(repo_id) in self.clone.other_remotes:
            # Beside `origin`, another remote is a fork. With no `origin`, either could be meant.
            return not self.clone.has_origin
        return repo_id == self.came_from and now - self.moved_at < IN_USE_FOR


class Clones:
    def __init__(self) -> None:
        self._known: dict[tuple[str, str], KnownClone] = {}

    def __iter__(self) -> Iterator[KnownClone]:
        return iter(self._known.values())

    def get(self, owner: str, clone: Clone) -> KnownClone | None:
        return self._known.get((owner, clone.id))

    def put(self, known: KnownClone) -> None:
        self._known[known.key] = known

    def remove(self, known: KnownClone) -> None:
        del self._known[known.key]

    def surplus(self, owner: str) -> list[KnownClone]:
        """The owner's longest-silent clones, which must go to leave room for one more."""
        own = [known for known in self if known.owner == owner]
        own.sort(key=lambda known: known.seen_at, reverse=True)
        return own[MAX_CLONES:]

    def at(self, repo_id: str, now: float) -> list[KnownClone]:
        """The clones that are in use under this identity."""
        return [
            known for known in self if known.repo_id == repo_id and now - known.seen_at < IN_USE_FOR
        ]

    def is_news(self, owner: str, repo_id: str, clone: Clone, now: float) -> bool:
        """Whether a sighting is to be recorded. A relay's may be older than a command's."""
        if clone.doubt:
            return False
        known = self.get(owner, clone)
        if known is None:
            return True
        before = known.clone
        if clone.changed_at < before.changed_at:
            return False
        if repo_id != known.repo_id:
            goes_back = repo_id in (known.came_from, *before.former_ids)
            return clone.changed_at > before.changed_at or not goes_back
        return (
            now - known.seen_at > DAY
            or clone.other_remotes != before.other_remotes
            or clone.has_origin != before.has_origin
        )

    def successor(self, repo_id: str, now: float, after_renames: bool = False) -> str:
        """The present identity of a repo that no clone calls by this one any more."""
        if self.at(repo_id, now):
            return repo_id
        for known in sorted(self, key=lambda known: known.seen_at, reverse=True):
            was_renamed = after_renames and known.was_followed and known.came_from == repo_id
            if was_renamed or repo_id in known.clone.former_ids:
                return known.repo_id
        return repo_id

    def may_be_one_repo(self, a: str, b: str, now: float) -> bool:
        """Whether two different identities cannot be told to be two repos."""
        return (
            identities.could_be_one_repo(a, b)
            or any(known.may_also_be(b, now) for known in self.at(a, now))
            or any(known.may_also_be(a, now) for known in self.at(b, now))
        )

"""The counts at the top of a view, kept current at the cost of what changed."""

from collections import Counter
from collections.abc import Iterable

from board.presence.model import AGENT, Key, SessionState
from board.presence.rows import Row


class Counts:
    """What one person sees, in one repo or in all of them."""

    def __init__(self, owner: str, repo: str | None, rows: Iterable[Row]) -> None:
        self.owner = owner
        self.repo = repo
        self._states: Counter[SessionState] = Counter()
        # Each pair that overlaps, and how many of its two rows list it.
        self._pairs: Counter[frozenset[Key]] = Counter()
        for row in rows:
            self._add(row, 1)

    def as_json(self, alerts: int) -> dict[str, int]:
        """An alert, such as an item that waits for approval, counts as needing the viewer."""
        numbers = {state.value: self._states[state] for state in SessionState}
        numbers[SessionState.NEEDS_YOU.value] += alerts
        numbers["overlaps"] = len(self._pairs)
        return numbers

    def update(self, before: Row | None, after: Row | None) -> None:
        if before:
            self._add(before, -1)
        if after:
            self._add(after, 1)

    def _add(self, row: Row, change: int) -> None:
        if not row.is_in(self.repo):
            return
        if self._is_counted(row):
            self._states[row.shown.state] += change
        for other in row.overlapping:
            pair = frozenset((row.session.key, other))
            self._pairs[pair] += change
            if not self._pairs[pair]:
                del self._pairs[pair]

    def _is_counted(self, row: Row) -> bool:
        session, state = row.session, row.shown.state
        is_own = session.owner == self.owner
        if state is SessionState.NEEDS_YOU:
            return is_own
        if state is SessionState.YOUR_TURN and not is_own:
            return False
        # A runner's row is no agent at work.
        return session.type == AGENT or state in (SessionState.PARKED, SessionState.DONE)


def count_alike(before: Row | None, after: Row | None) -> bool:
    """Whether a change leaves everyone's counts as they are, as most changes do."""
    return bool(before and after and _counted_facts(before) == _counted_facts(after))


def _counted_facts(row: Row) -> tuple[object, ...]:
    session = row.session
    return row.shown.state, row.overlapping, session.type, session.repo, session.repo_id

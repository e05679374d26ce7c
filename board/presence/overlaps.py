"""Which co-workers have changed the same files, kept current at the cost of what changed."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypedDict

from board.presence.model import AGENT, Key, Session, are_coworkers, same_worktree

MAX_OVERLAPS = 10
MAX_OVERLAP_FILES = 20

_GENERATED = re.compile(
    r"""(?: [.-]lock(?:\.json|\.ya?ml|\.hcl|b|file)? | (?:^|/)go(?:\.work)?\.sum
          | npm-shrinkwrap\.json | Package\.resolved | \.DS_Store | \.pyc | \.tsbuildinfo
          | \.min\.(?:js|css) | \.(?:js|css)\.map | _pb2(?:_grpc)?\.pyi? | \.pb\.(?:go|cc|h)
          | \.(?:generated|g|freezed)\.\w+ )$
      | (?:^|/)(?:node_modules|__pycache__|__generated__|\.claude/skills/standup)/""",
    re.VERBOSE,
)

# A file in a repo, or a worktree on a machine.
IndexKey = tuple[str, str] | tuple[str, str, None]


class Overlap(TypedDict):
    owner: str
    session_id: str
    files: list[str]
    file_count: int
    same_worktree: bool


class _Pair:
    """One object, held from both sides."""

    def __init__(self, together: bool) -> None:
        self.together = together
        self.files: set[str] = set()
        self.sample: list[str] | None = None


def differs(digest: str, other: str) -> bool:
    return not digest or digest != other


def _collide(a: Session, b: Session, path: str, together: bool) -> bool:
    if path not in a.files or path not in b.files:
        return False
    if together:
        # Git shows both the same changes, so only their own edits tell them apart.
        return path in a.edited and path in b.edited
    return differs(a.files[path], b.files[path])


def _location_of(session: Session | None) -> tuple[str | None, ...] | None:
    """All that decides who a session's co-workers are, and whether they share its worktree."""
    if session is None or session.type != AGENT:
        return None
    repo = session.repo_id or session.repo
    return repo, session.machine, session.path, session.parent_session_id


class Overlaps:
    def __init__(self, on_change: Callable[[Key], None]) -> None:
        self._sessions: dict[Key, Session] = {}
        self._present: defaultdict[IndexKey, set[Key]] = defaultdict(set)
        self._pairs: dict[Key, dict[Key, _Pair]] = {}
        self._on_change = on_change

    def of(self, key: Key) -> list[Overlap]:
        pairs = self._pairs.get(key)
        if not pairs:
            return []
        shown = islice(pairs.items(), MAX_OVERLAPS)
        return [_describe(other, pair) for other, pair in shown]

    def partners(self, key: Key) -> tuple[Key, ...]:
        """The sessions that `of` describes."""
        return tuple(islice(self._pairs[key], MAX_OVERLAPS))

    def changers(self, session: Session, path: str) -> Iterator[Session]:
        """The session's co-workers that have this file among their changes."""
        for key in self._present.get((session.repo_id or session.repo, path), ()):
            if are_coworkers(session, self._sessions[key]):
                yield self._sessions[key]

    def update(self, key: Key, session: Session | None) -> None:
        before = self._sessions.get(key)
        if _location_of(before) != _location_of(session):
            if before:
                self._leave(before)
            if session and session.type == AGENT:
                self._arrive(session)
        elif before and session:
            self._sessions[key] = session
            if before.files != session.files or before.edited != session.edited:
                changed = {path for path, _ in before.files.items() ^ session.files.items()}
                for path in changed | (before.edited ^ session.edited):
                    self._review(session, path)

    def _arrive(self, session: Session) -> None:
        self._sessions[session.key] = session
        self._pairs[session.key] = {}
        if session.path:
            index_key = (session.machine, session.path, None)
            for key in self._present[index_key]:
                if are_coworkers(session, self._sessions[key]):
                    self._join(session.key, key, together=True)
            self._present[index_key].add(session.key)
        for path in session.files:
            self._review(session, path)

    def _leave(self, session: Session) -> None:
        key = session.key
        for other in list(self._pairs[key]):
            self._part(key, other)
        for path in session.files:
            self._vacate((session.repo_id or session.repo, path), key)
        if session.path:
            self._vacate((session.machine, session.path, None), key)
        del self._sessions[key], self._pairs[key]

    def _review(self, session: Session, path: str) -> None:
        if _GENERATED.search(path):
            return
        key, index_key = session.key, (session.repo_id or session.repo, path)
        for other in self.changers(session, path):
            together = same_worktree(session, other)
            self._record(key, other.key, path, _collide(session, other, path, together))
        if path in session.files:
            self._present[index_key].add(key)
        else:
            self._vacate(index_key, key)

    def _record(self, key: Key, other: Key, path: str, collides: bool) -> None:
        pair = self._pairs[key].get(other)
        if collides == (pair is not None and path in pair.files):
            return
        pair = pair or self._join(key, other, together=False)
        pair.files ^= {path}
        if not pair.files and not pair.together:
            self._part(key, other)
        elif pair.sample is not None:
            pair.sample = None
            self._mark_changed(key, other)

    def _join(self, key: Key, other: Key, together: bool) -> _Pair:
        pair = self._pairs[key][other] = self._pairs[other][key] = _Pair(together)
        self._mark_changed(key, other)
        return pair

    def _part(self, key: Key, other: Key) -> None:
        self._mark_changed(key, other)
        del self._pairs[key][other], self._pairs[other][key]

    def _mark_changed(self, key: Key, other: Key) -> None:
        """The other's row changes only if it shows this pair."""
        if key in islice(self._pairs[other], MAX_OVERLAPS):
            self._on_change(other)

    def _vacate(self, index_key: IndexKey, key: Key) -> None:
        self._present[index_key].discard(key)
        if not self._present[index_key]:
            del self._present[index_key]


def _describe(other: Key, pair: _Pair) -> Overlap:
    if pair.sample is None:
        pair.sample = sorted(pair.files)[:MAX_OVERLAP_FILES]
    return {
        "owner": other.owner,
        "session_id": other.session_id,
        "files": pair.sample,
        "file_count": len(pair.files),
        "same_worktree": pair.together,
    }

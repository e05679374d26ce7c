"""Every owner's timelines: live while the session has a row, and kept for a while after."""

import math
from collections.abc import AsyncIterator, Iterable

from pydantic_core import from_json, to_json

from board.auth.signing import Credential
from board.core import Services
from board.errors import NotFound
from board.loops import repeat
from board.presence import names
from board.presence.inputs import Batch
from board.presence.model import Key
from board.presence.rows import Row
from board.storage.timelines import TimelineHeader, TimelineRow, TimelineStore
from board.timeline.inputs import TimelineDetails, Upload
from board.web.hub import Viewer, frame

MAX_TIMELINES = 1000
SWEEP_EVERY = 1.0

# Presence is pushed whole. A timeline is long, so its viewers are only told when to ask for more.
_CHANGED = frame("changed", b"{}")


class Archive:
    def __init__(self, board: Services) -> None:
        self._board = board
        self._store = TimelineStore(board.database)
        self._ttl = board.settings.standup_ttl_seconds
        # Sessions whose end has not been written down yet.
        self._ended: dict[Key, float] = {}
        self._swept_at = 0.0

    async def receive(self, key: Key, upload: Upload) -> str:
        """Returns the epoch. A sender that sees it change knows that the board lost the rest."""
        now = self._board.clock()
        skew = 0 if upload.sent_at is None else round(now - upload.sent_at)
        head, new = await self._store.save(
            key,
            to_json({**dict(upload.about), "skew": skew}),
            [TimelineRow(agent.id, now, to_json(agent)) for agent in upload.agents],
            [TimelineRow(e.id, e.at, to_json(e, exclude_none=True)) for e in upload.events],
            lambda earlier: (
                upload.reset or upload.about.voids(TimelineDetails.model_validate_json(earlier))
            ),
            now,
        )
        self._tell_viewers(key)
        if new:
            await self._drop_ended(await self._store.newest(key.owner, skip=MAX_TIMELINES))
        return head.epoch

    async def take_back(self, owner: str, batch: Batch) -> None:
        """Deletes the timelines that hold more than their machine or their repo now shares."""
        withdrawn = {report.session_id for report in batch.sessions if report.share == "off"}
        if not (withdrawn or batch.take_back):
            return
        for head in await self._store.newest(owner):
            about = TimelineDetails.model_validate_json(head.about)
            is_too_much = about.machine == batch.machine and about.exceeds(
                batch.take_back or "full"
            )
            if is_too_much or head.session_id in withdrawn:
                await self._store.delete(_key(head))
                self._tell_viewers(_key(head))

    async def page(self, key: Key, after: int, limit: int) -> bytes:
        page = await self._store.page(key, after, limit)
        if page is None or self._has_expired(page.head):
            raise NotFound("you have no timeline for that session; it may have expired")
        more = page.next < page.head.seq
        fields = {"now": self._board.clock(), "next": page.next, "more": more}
        return b'%b,"agents":[%b],"events":[%b]}' % (
            to_json(self._describe(page.head) | fields)[:-1],
            b",".join(page.agents),
            b",".join(page.events),
        )

    async def listing(self, owner: str) -> list[dict[str, object]]:
        """The latest first: by their start while they are live, so that the list keeps still."""
        heads = await self._store.newest(owner)
        heads.sort(key=lambda head: (self._ended_at(head) or math.inf, head.id), reverse=True)
        return [self._describe(head) for head in heads if not self._has_expired(head)]

    def stream(self, key: Key, credential: Credential) -> AsyncIterator[bytes]:
        self._board.hub.check_room(key.owner)
        return self._board.hub.stream(_topic(key), Viewer(credential), lambda: [_CHANGED])

    def row_changed(self, before: Row | None, after: Row | None) -> None:
        if before and not after:
            self._ended[before.session.key] = self._board.clock()
        if _heading(before) != _heading(after):
            row = before or after
            assert row is not None
            self._tell_viewers(row.session.key)

    async def sweep(self) -> None:
        now = self._board.clock()
        if ended := dict(self._ended):
            await self._store.touch(ended, max(ended.values()))
            self._ended = dict(self._ended.items() - ended.items())
        if abs(now - self._swept_at) >= 60:
            self._swept_at = now
            await self._drop_ended(await self._store.untouched_since(now - self._ttl))

    async def keep_sweeping(self) -> None:
        await repeat(SWEEP_EVERY, self.sweep)

    async def _drop_ended(self, heads: Iterable[TimelineHeader]) -> None:
        for head in heads:
            if not self._board.roster.row(_key(head)) and _key(head) not in self._ended:
                await self._store.remove(head)

    def _ended_at(self, head: TimelineHeader) -> float | None:
        if self._board.roster.row(_key(head)):
            return None
        return max(head.touched_at, self._ended.get(_key(head), 0))

    def _has_expired(self, head: TimelineHeader) -> bool:
        ended_at = self._ended_at(head)
        return ended_at is not None and self._board.clock() - ended_at > self._ttl

    def _describe(self, head: TimelineHeader) -> dict[str, object]:
        row = self._board.roster.row(_key(head))
        about = from_json(head.about)
        return {
            "session_id": head.session_id,
            **about,
            "name": _name(row, TimelineDetails.model_validate(about)),
            "state": row.shown.state if row else "ended",
            "ended_at": self._ended_at(head),
            "epoch": head.epoch,
        }

    def _tell_viewers(self, key: Key) -> None:
        for viewer in self._board.hub.viewers(_topic(key)):
            viewer.offer("changed", _CHANGED)


def _name(row: Row | None, about: TimelineDetails) -> str:
    """Its row's name for as long as there is a row."""
    if row is None:
        return about.title or names.by_repo(about.agent, about.repo)
    session = row.session._replace(title=row.session.title or about.title)
    return names.for_owner(session).text


def _heading(row: Row | None) -> tuple[str, str] | None:
    """What a timeline shows of its row."""
    if row is None:
        return None
    return (row.shown.state, row.name)


def _key(head: TimelineHeader) -> Key:
    return Key(head.owner, head.session_id)


def _topic(key: Key) -> tuple[str, Key]:
    return "timeline", key

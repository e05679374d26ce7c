"""Server-sent events. Each viewer holds the latest frame per key, never a growing queue."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable, Hashable, Iterable

from pydantic_core import to_json

from board.auth.signing import Credential
from board.errors import Refusal, TooMany
from board.loops import repeat
from board.presence.counts import Counts

MAX_STREAMS = 1024
# Past this, a viewer is better served by reconnecting to a new snapshot.
MAX_PENDING = 20_000
PING_EVERY = 15
CHUNK = 16 * 1024


def frame(event: str, data: bytes) -> bytes:
    return b"event: %b\ndata: %b\n\n" % (event.encode(), data)


class Viewer:
    def __init__(self, credential: Credential, repo: str | None = None) -> None:
        self.credential = credential
        self.owner = credential.owner
        self.repo = repo
        # For a viewer of the roster: its counts, and the frame in which it last got them.
        self.counts: Counts | None = None
        self.counts_frame = b""
        self._pending: dict[Hashable, bytes] = {}
        self._has_news = asyncio.Event()
        self._closed = False

    def offer(self, key: Hashable, data: bytes) -> None:
        """Replaces any frame with this key that the viewer has not been sent yet."""
        if self._closed:
            return
        self._pending[key] = data
        self._has_news.set()
        if len(self._pending) > MAX_PENDING:
            self.close()

    def close(self, last: bytes = b"") -> None:
        self._pending = {"last": last} if last else {}
        self._closed = True
        self._has_news.set()

    async def frames(self) -> AsyncIterator[bytes]:
        while self._pending or not self._closed:
            if not self._pending:
                self._has_news.clear()
                await self._has_news.wait()
                continue
            # In bounded pieces, so that a stalled viewer holds references and no large copy.
            sent, size = [], 0
            for key, data in self._pending.items():
                sent.append(key)
                if (size := size + len(data)) >= CHUNK:
                    break
            yield b"".join([self._pending.pop(key) for key in sent])


class Hub:
    def __init__(self, check: Callable[[Credential], None], clock: Callable[[], float]) -> None:
        self._check = check
        self._clock = clock
        self._topics: dict[Hashable, set[Viewer]] = {}
        self._streams: Counter[str] = Counter()
        self._closed = False

    def viewers(self, topic: Hashable) -> Iterable[Viewer]:
        return self._topics.get(topic, ())

    def check_room(self, owner: str) -> None:
        if self._streams[owner] >= MAX_STREAMS:
            raise TooMany(f"you have {MAX_STREAMS} streams open, which is the limit; close some")

    async def stream(
        self, topic: Hashable, viewer: Viewer, opening: Callable[[], Iterable[bytes]]
    ) -> AsyncIterator[bytes]:
        """Joins the topic and calls `opening` in one step, so that no change falls between."""
        if self._closed or self._streams[viewer.owner] >= MAX_STREAMS:
            return
        self._topics.setdefault(topic, set()).add(viewer)
        self._streams[viewer.owner] += 1
        try:
            for data in opening():
                yield data
            async for data in viewer.frames():
                yield data
        finally:
            self._streams[viewer.owner] -= 1
            self._topics[topic].remove(viewer)
            if not self._topics[topic]:
                del self._topics[topic]

    def recheck(self) -> None:
        """Ends each stream whose credential is no longer good, and tells it why."""
        for viewer in self._everyone():
            try:
                self._check(viewer.credential)
            except Refusal as refusal:
                viewer.close(frame("denied", to_json({"error": str(refusal)})))

    def ping(self) -> None:
        self.recheck()
        data = frame("ping", to_json({"now": self._clock()}))
        for viewer in self._everyone():
            viewer.offer("ping", data)

    async def keep_pinging(self) -> None:
        await repeat(PING_EVERY, self.ping)

    def close(self) -> None:
        self._closed = True
        for viewer in self._everyone():
            viewer.close()

    def _everyone(self) -> list[Viewer]:
        return [viewer for viewers in self._topics.values() for viewer in viewers]

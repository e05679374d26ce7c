"""Tokens, counted once for each message however many lines and files repeat it."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence

from standup_client.shapes import Fields

NAMES = ("input", "output", "cache_read", "cache_write")

_KEYS = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
# A long session has a hundred thousand messages, so each is kept as a hash and 16 bytes.
_PACKED = struct.Struct("4I")
_NOTHING = _PACKED.pack(0, 0, 0, 0)


class Tally:
    def __init__(self) -> None:
        self._messages: dict[int, bytes] = {}
        self._agents: dict[str, list[int]] = {}
        # Those of other sessions, one of which this one may be a fork of.
        self.others: Iterable[Tally] = ()

    def count(self, agent: str, message_id: str, usage: Fields) -> Sequence[int] | None:
        """The message's tokens, if this line raised them. An early line may have too few."""
        key, get = hash(message_id), usage.raw.get
        try:
            packed = _PACKED.pack(*[get(name) or 0 for name in _KEYS])
        except struct.error:
            return None
        known = self._messages.get(key, _NOTHING)
        if packed == known:
            return None
        if known is _NOTHING and any(key in other._messages for other in self.others):
            return None
        before = _PACKED.unpack(known)
        after = list(map(max, before, _PACKED.unpack(packed)))
        self._messages[key] = _PACKED.pack(*after)
        total = self._agents.get(agent, (0, 0, 0, 0))
        self._agents[agent] = [sum_ + new - old for sum_, new, old in zip(total, after, before)]
        return after if self._messages[key] != known else None

    def of(self, agent: str) -> dict[str, int]:
        return named(self._agents.get(agent, (0, 0, 0, 0)))

    def total(self) -> dict[str, int]:
        return named(map(sum, zip((0, 0, 0, 0), *self._agents.values())))


def named(counts: Iterable[int]) -> dict[str, int]:
    return dict(zip(NAMES, counts))

"""Tokens, counted once for each message however many lines and files repeat it."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Sequence
from operator import add, sub
from typing import Any

NAMES = ("input", "output", "cache_read", "cache_write")

# A long session has a hundred thousand messages, so each is kept as a hash and 16 bytes.
_PACKED = struct.Struct("4I")
_NOTHING = _PACKED.pack(0, 0, 0, 0)


class TokenCounter:
    def __init__(self) -> None:
        self._messages: dict[int, bytes] = {}
        self._agents: dict[str, list[int]] = {}
        # Those of other sessions, one of which this one may be a fork of.
        self.others: Sequence[TokenCounter] = ()

    def count(self, agent: str, message_id: str, usage: Iterable[Any]) -> Sequence[int] | None:
        """Counts a message's usage, given in the order of `NAMES` and as the file has it.

        Returns the message's tokens if this line raised them. An early line may have too few.
        """
        try:
            counts = [count or 0 for count in usage]
            packed = _PACKED.pack(*counts)
        except struct.error:
            return None
        key, gain = hash(message_id), counts
        known = self._messages.get(key, _NOTHING)
        if packed == known:
            return None
        if known is not _NOTHING:
            before = _PACKED.unpack(known)
            counts = list(map(max, before, counts))
            packed, gain = _PACKED.pack(*counts), list(map(sub, counts, before))
        elif self.others and any(key in other._messages for other in self.others):
            return None
        self._messages[key] = packed
        self._agents[agent] = list(map(add, self._agents.get(agent, (0, 0, 0, 0)), gain))
        return counts if packed != known else None

    def of(self, agent: str) -> dict[str, int]:
        return named(self._agents.get(agent, (0, 0, 0, 0)))

    def total(self) -> dict[str, int]:
        return named(map(sum, zip((0, 0, 0, 0), *self._agents.values())))


def named(counts: Iterable[int]) -> dict[str, int]:
    return dict(zip(NAMES, counts))

"""How often a stranger may try the sign-in routes."""

import math
from collections import Counter
from collections.abc import Callable

from board.errors import TooMany

WINDOW = 60
PER_CLIENT = 20
# A proxy speaks for many clients. So does a peer that invents their addresses, up to this.
PER_PEER = 200


class Throttled(TooMany):
    def __init__(self, seconds: int) -> None:
        message = f"too many attempts to sign in; try again in {seconds} s"
        super().__init__(message, reason="rate", retry_after=seconds)
        self.headers = (("Retry-After", str(seconds)),)


class Throttle:
    """All counts are dropped together once a minute, which also bounds their memory."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._since = -math.inf
        self._attempts: Counter[tuple[str, ...]] = Counter()

    def count(self, route: str, peer: str, client: str) -> None:
        now = self._clock()
        if not self._since <= now < self._since + WINDOW:
            self._since = now
            self._attempts.clear()
        limits = {(route, peer, client): PER_CLIENT, (route, peer): PER_PEER}
        if any(self._attempts[key] >= limit for key, limit in limits.items()):
            raise Throttled(math.ceil(self._since + WINDOW - now))
        self._attempts.update(limits.keys())

"""Background work that goes on after a failure."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from board.errors import Unavailable

log = logging.getLogger(__name__)


async def repeat(seconds: float, work: Callable[[], Awaitable[None] | None]) -> None:
    """Does the work after every pause, for ever. A run of failures is logged once."""
    is_failing = False
    while True:
        await asyncio.sleep(seconds)
        try:
            pending = work()
            if pending is not None:
                await pending
        except Unavailable:
            continue  # Whatever refused the write has logged why.
        except Exception:
            if not is_failing:
                log.exception("background work failed, and will be tried again")
            is_failing = True
        else:
            is_failing = False

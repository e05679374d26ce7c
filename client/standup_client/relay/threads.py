"""The relay's threads. Each does I/O and emits events, and none touches the state."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable

from standup_client.relay.core.events import Event

Emit = Callable[[Event], None]

log = logging.getLogger("relay")


def spawn(work: Callable[..., object], *arguments: object) -> threading.Thread:
    def guarded() -> None:
        try:
            work(*arguments)
        except Exception:
            log.exception("%s failed", getattr(work, "__qualname__", work))

    thread = threading.Thread(target=guarded, daemon=True)
    thread.start()
    return thread

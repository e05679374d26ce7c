"""The parts of a running board that routes and layers share."""

import asyncio
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass

from board.alerts import Alerts
from board.auth.access import Access
from board.presence.roster import Roster
from board.settings import Settings
from board.storage.database import Database
from board.versions import RelayVersions
from board.web.hub import Hub


@dataclass(frozen=True)
class Services:
    settings: Settings
    clock: Callable[[], float]
    database: Database
    access: Access
    roster: Roster
    alerts: Alerts
    versions: RelayVersions
    hub: Hub


@asynccontextmanager
async def in_background(*work: Coroutine[object, object, None]) -> AsyncIterator[None]:
    """Runs endless loops for as long as the block lasts."""
    tasks = [asyncio.create_task(coroutine) for coroutine in work]
    for task in tasks:
        task.add_done_callback(_report)
    try:
        yield
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


def _report(task: asyncio.Task[None]) -> None:
    if not task.cancelled():
        task.result()  # Raised in a callback, a failure is logged at once and not at shutdown.

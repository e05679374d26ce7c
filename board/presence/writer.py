"""The roster's only writer. It takes jobs in groups, and answers each whatever happens."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any, Generic, TypeVar

from board.errors import Unavailable

J = TypeVar("J")

log = logging.getLogger(__name__)


class Writer(Generic[J]):
    def __init__(self, commit: Callable[[list[J]], Awaitable[list[Any]]]) -> None:
        """`commit` gives an outcome for each job: its result, or the exception that it raised."""
        self._commit = commit
        self._waiting: list[tuple[J, asyncio.Future[Any]]] = []
        self._busy = asyncio.Event()
        self._has_stopped = False

    async def submit(self, job: J) -> Any:
        if self._has_stopped:
            raise _stopping()
        done = asyncio.get_running_loop().create_future()
        self._waiting.append((job, done))
        self._busy.set()
        outcome = await done
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def run(self) -> None:
        group: list[tuple[J, asyncio.Future[Any]]] = []
        try:
            while True:
                await self._busy.wait()
                self._busy.clear()
                group = [(job, done) for job, done in self._waiting if not done.cancelled()]
                self._waiting = []
                outcomes = await self._outcomes([job for job, _ in group])
                for (_, done), outcome in zip(group, outcomes, strict=True):
                    _answer(done, outcome)
        finally:
            self._has_stopped = True
            for _, done in (*group, *self._waiting):
                _answer(done, _stopping())

    async def _outcomes(self, jobs: list[J]) -> list[Any]:
        try:
            return await self._commit(jobs)
        except Unavailable as error:
            return [error] * len(jobs)
        except Exception:
            log.exception("a write failed")
            return [Unavailable("the board could not write; its log has the cause")] * len(jobs)


def _answer(done: asyncio.Future[Any], outcome: object) -> None:
    if not done.done():
        done.set_result(outcome)


def _stopping() -> Unavailable:
    return Unavailable("the board is stopping; try again when it is back")

"""Work items' part in the server."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from quart import Quart

from board.core import Board


@asynccontextmanager
async def layer(app: Quart, board: Board) -> AsyncIterator[None]:
    yield

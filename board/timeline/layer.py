"""The timeline's part in the server."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from quart import Quart

from board.core import Services, in_background
from board.errors import Unavailable
from board.timeline.archive import Archive
from board.timeline.routes import routes


@asynccontextmanager
async def layer(app: Quart, board: Services) -> AsyncIterator[None]:
    archive = app.extensions["timeline"] = Archive(board)
    app.register_blueprint(routes(archive))
    board.roster.listen(archive.row_changed)
    board.roster.listen_to_batches(archive.take_back)
    async with in_background(archive.keep_sweeping()):
        yield
    with suppress(Unavailable):
        await archive.sweep()

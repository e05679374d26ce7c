"""Wiring: the parts of a board, its routes and its optional layers."""

import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import partial

from hypercorn.typing import ASGIReceiveCallable, ASGISendCallable, Scope
from quart import Quart, Request
from quart.typing import ResponseTypes

from board import notifications
from board.alerts import Alerts
from board.auth.access import Access
from board.auth.signing import load_signer
from board.core import Services, in_background
from board.items.layer import layer as items
from board.presence.roster import Roster
from board.presence.states import Lifetimes
from board.settings import Settings
from board.storage.credentials import CredentialStore
from board.storage.database import open_database
from board.storage.sessions import SessionStore
from board.timeline.layer import layer as timeline
from board.versions import RelayVersions
from board.web import asgi, context, errors, github, page, people, sessions, signin, stream, writes
from board.web.hub import Hub

# A layer adds its routes and listeners on entry, and lasts as long as the board.
Layer = Callable[[Quart, Services], AbstractAsyncContextManager[None]]

ROUTES = [page.page, signin.signin, people.people, writes.writes, sessions.sessions, stream.stream]
LAYERS: list[Layer] = [notifications.layer, github.layer, timeline, items]


class App(Quart):
    def __init__(self, board: Services) -> None:
        super().__init__("board")
        self.board = board
        # Quart needs no limits of its own: it gets only bodies that `asgi.read_body` let through.
        self.config.update(MAX_CONTENT_LENGTH=None, BODY_TIMEOUT=None, SEND_FILE_MAX_AGE_DEFAULT=0)
        self.url_map.converters["id"] = sessions.IdConverter
        self.url_map.merge_slashes = False
        self.register_blueprint(errors.errors)
        for routes in ROUTES:
            self.register_blueprint(routes)

    async def __call__(
        self, scope: Scope, receive: ASGIReceiveCallable, send: ASGISendCallable
    ) -> None:
        if scope["type"] != "http":
            await super().__call__(scope, receive, send)
            return
        body = await asgi.read_body(scope, receive, send)
        if body is None:
            return
        if writes.is_fast_write(scope):
            await asgi.send_answer(send, await writes.serve_fast_write(self.board, scope, body))
        else:
            await super().__call__(scope, asgi.replaying(body, receive), send)

    async def handle_request(self, request: Request) -> ResponseTypes:
        context.current.set((self.board, request))
        return await super().handle_request(request)


@asynccontextmanager
async def open_app(
    settings: Settings, clock: Callable[[], float] = time.time, layers: Sequence[Layer] = LAYERS
) -> AsyncIterator[App]:
    async with AsyncExitStack() as stack:
        database = await stack.enter_async_context(open_database(settings.database))
        access = Access(
            load_signer(settings), CredentialStore(database), clock, settings.allowed_logins
        )
        await access.load()
        stack.push_async_callback(access.save_use)
        lifetimes = Lifetimes(settings.standup_ttl_seconds, settings.standup_parked_ttl_seconds)
        roster = Roster(SessionStore(database), clock, lifetimes, settings.standup_team)
        await roster.load()

        alerts, hub = Alerts(roster.scope), Hub(access.check, clock)
        versions = RelayVersions(clock)
        board = Services(settings, clock, database, access, roster, alerts, versions, hub)
        roster.listen_to_batches(versions.note_batch)
        versions.listen(partial(stream.push_upgrades, board))
        alerts.listen(partial(stream.push_alert, board))
        roster.listen(partial(stream.push, board))
        await stack.enter_async_context(
            in_background(
                roster.keep_writing(),
                roster.keep_sweeping(),
                access.keep_saving_use(),
                versions.keep_forgetting(),
                board.hub.keep_pinging(),
            )
        )
        app = App(board)
        for layer in layers:
            await stack.enter_async_context(layer(app, board))
        yield app

"""Work items' part in the server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from typing import Any

from quart import Quart, Response
from werkzeug.exceptions import MethodNotAllowed

from board.core import Services, in_background
from board.errors import Refusal
from board.items.call import Call
from board.items.operations import registry
from board.items.service import ItemService
from board.items.tools import INSTRUCTIONS, tools
from board.web.asgi import send_answer
from board.web.context import body, caller, json_response
from board.web.credentials import authenticate
from board.web.errors import explain


@asynccontextmanager
async def layer(app: Quart, board: Services) -> AsyncIterator[None]:
    service = ItemService(board)
    await service.open()

    @app.get("/ops")
    async def list_tools() -> Response:
        caller()
        return json_response({"instructions": INSTRUCTIONS, "tools": tools()})

    @app.post("/ops/<name>")
    async def operate(name: str) -> Response:
        call = Call(service, caller())
        operation = registry.find(name, call)
        return json_response(await operation.run(call, await body(operation.input)))

    async with AsyncExitStack() as stack:
        stack.push_async_callback(service.close)
        mount = McpMount(app.asgi_app, service)
        app.asgi_app = mount  # type: ignore[method-assign]
        await stack.enter_async_context(in_background(mount.serve_when_wanted()))
        yield


class McpMount:
    """Sends /mcp past Quart's routes, to the SDK's app, for a caller with a token."""

    def __init__(self, rest: Any, service: ItemService) -> None:
        self._rest = rest
        self._service = service
        self._wanted = asyncio.Event()
        self._app: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

    async def serve_when_wanted(self) -> None:
        await self._wanted.wait()
        try:
            mcp = await asyncio.to_thread(import_module, "board.items.mcp")
            await mcp.serve(self._app)
        except Exception as error:
            if not self._app.done():
                self._app.set_exception(error)  # Or its callers would wait for ever.
            raise

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if scope["type"] != "http" or scope["path"] not in ("/mcp", "/mcp/"):
            await self._rest(scope, receive, send)
            return
        try:
            credential = authenticate(self._service.board, scope, cookies=False)
        except Refusal as refusal:
            await send_answer(send, explain(refusal))
            return
        if scope["method"] != "POST":
            # The SDK would answer a GET with a stream that says nothing and outlives its token.
            await send_answer(send, explain(MethodNotAllowed(["POST"])))
            return
        self._wanted.set()
        app = await asyncio.shield(self._app)
        await app({**scope, "call": Call(self._service, credential)}, receive, send)

"""Work items' part in the server."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from typing import Any

from pydantic_core import to_json
from quart import Quart, Response

from board.auth.signing import Kind
from board.core import Board, in_background
from board.errors import Refusal, Unauthorized
from board.items.desk import Call, Desk
from board.items.operations import registry
from board.items.tools import INSTRUCTIONS, tools
from board.web.context import body, caller, json_response


@asynccontextmanager
async def layer(app: Quart, board: Board) -> AsyncIterator[None]:
    desk = Desk(board)
    await desk.open()

    @app.get("/ops")
    async def list_tools() -> Response:
        caller()
        return json_response({"instructions": INSTRUCTIONS, "tools": tools()})

    @app.post("/ops/<name>")
    async def operate(name: str) -> Response:
        call = Call(desk, caller())
        operation = registry.find(name, call)
        return json_response(await operation.run(call, await body(operation.input)))

    async with AsyncExitStack() as stack:
        stack.push_async_callback(desk.close)
        mount = McpMount(app.asgi_app, desk)
        app.asgi_app = mount  # type: ignore[method-assign,assignment]
        await stack.enter_async_context(in_background(mount.serve_when_wanted()))
        yield


class McpMount:
    """Sends /mcp past Quart, and so checks the token itself."""

    def __init__(self, rest: Any, desk: Desk) -> None:
        self._rest = rest
        self._desk = desk
        self._wanted = asyncio.Event()
        self._app: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

    async def serve_when_wanted(self) -> None:
        await self._wanted.wait()
        mcp = await asyncio.to_thread(import_module, "board.items.mcp")
        await mcp.serve(self._app)

    async def __call__(self, scope: dict[str, Any], receive: Any, send: Any) -> None:
        if scope["type"] != "http" or scope["path"] not in ("/mcp", "/mcp/"):
            await self._rest(scope, receive, send)
            return
        try:
            call = self._admit(dict(scope["headers"]).get(b"authorization", b""))
        except Refusal as refusal:
            headers = [(b"content-type", b"application/json"), (b"www-authenticate", b"Bearer")]
            await send(
                {"type": "http.response.start", "status": refusal.status, "headers": headers}
            )
            await send({"type": "http.response.body", "body": to_json({"error": str(refusal)})})
            return
        self._wanted.set()
        app = await asyncio.shield(self._app)
        await app({**scope, "call": call}, receive, send)

    def _admit(self, header: bytes) -> Call:
        scheme, _, token = header.decode("latin-1").partition(" ")
        if scheme.lower() != "bearer":
            raise Unauthorized("send the header Authorization: Bearer <token>")
        return Call(self._desk, self._desk.board.access.admit(Kind.TOKEN, token.strip()))

"""The operations as the official SDK's stateless HTTP app. Importing this is slow."""

import asyncio
from importlib.metadata import version
from typing import Any

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from pydantic import ValidationError
from pydantic_core import to_json

from board.errors import Invalid, NotFound, Refusal, first_problem
from board.items.call import Call
from board.items.operations import registry
from board.items.tools import INSTRUCTIONS, tools


async def serve(ready: asyncio.Future[Any]) -> None:
    """Give `ready` the ASGI app, and keep that app running until cancelled."""
    server: Server[Any] = Server(
        "standup",
        version=version("standup-board"),
        instructions=INSTRUCTIONS,
        on_list_tools=_list_tools,
        on_call_tool=_call_tool,
    )
    # With no security settings there is no Host check. The token stops DNS rebinding instead.
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run():
        ready.set_result(manager.handle_request)
        await asyncio.Event().wait()


async def _list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in tools()])


async def _call_tool(
    context: ServerRequestContext[Any], params: types.CallToolRequestParams
) -> types.CallToolResult:
    assert context.request is not None
    try:
        answer = await _run(context.request.scope["call"], params.name, params.arguments or {})
    except Refusal as refusal:
        return _result({"error": str(refusal), **refusal.details}, is_error=True)
    return _result(answer)


async def _run(call: Call, name: str, arguments: dict[str, Any]) -> object:
    operation = registry.find(name, call)
    if not operation.is_tool:
        raise NotFound(f"{name} is not a tool for agents")
    try:
        request = operation.input.model_validate(arguments)
    except ValidationError as error:
        raise Invalid(first_problem(error)) from None
    return await operation.run(call, request)


def _result(answer: object, is_error: bool = False) -> types.CallToolResult:
    text = types.TextContent(text=to_json(answer).decode())
    return types.CallToolResult(content=[text], is_error=is_error)

"""MCP over stdio, answered by the board's operations. It adds the token, session and repo."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping

from standup_client import __version__
from standup_client.api.board import Board, Json
from standup_client.base.claim_names import claim_name, safe_step
from standup_client.base.errors import Failure, Refused
from standup_client.base.loose import Fields
from standup_client.base.redact import safe_line
from standup_client.items.calls import operate

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")

_BAD_REQUEST, _NO_METHOD = -32600, -32601


class Bridge:
    def __init__(self, defaults: Callable[[], Mapping[str, object]]) -> None:
        self._defaults = defaults
        self._catalogue = Fields(None)

    def answer(self, line: bytes) -> Json | None:
        """None for a notification."""
        message = Fields.parse(line)
        if message and "id" not in message:
            return None
        method, params = message.text("method"), message.child("params")
        handlers = {
            "initialize": self._initialize,
            "ping": lambda _: {},
            "tools/list": self._list,
            "tools/call": self._call,
        }
        reply: Json = {"jsonrpc": "2.0", "id": message.raw.get("id")}
        if method not in handlers:
            code, text = (_NO_METHOD, "no such method") if method else (_BAD_REQUEST, "no method")
            return {**reply, "error": {"code": code, "message": text}}
        return {**reply, "result": handlers[method](params)}

    def _initialize(self, params: Fields) -> Json:
        wanted = params.text("protocolVersion")
        return {
            "protocolVersion": wanted if wanted in VERSIONS else VERSIONS[0],
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "standup", "version": __version__},
            "instructions": self._known().text("instructions"),
        }

    def _list(self, _: Fields) -> Json:
        tools = [tool.raw for tool in self._known().children("tools")]
        for schema in (tool.get("inputSchema", {}) for tool in tools):
            schema["required"] = [n for n in Fields(schema).texts("required") if n != "session_id"]
        return {"tools": tools}

    def _call(self, params: Fields) -> Json:
        name, tools = params.text("name"), self._known().children("tools")
        try:
            if not tools:
                raise Failure('the board is away; run "standup doctor"')
            tool = next((tool for tool in tools if tool.text("name") == name), None)
            if tool is None:
                raise Failure("there is no such tool")
            takes = tool.child("inputSchema").child("properties")
            defaults = {key: value for key, value in self._defaults().items() if key in takes}
            arguments = _masked(params.child("arguments"))
            with Board.configured() as board:
                answer = operate(board, name, {**defaults, **arguments}).raw
        except Failure as failure:
            refusal = failure.answer if isinstance(failure, Refused) else {"error": str(failure)}
            return {"content": [_text(refusal)], "isError": True}
        return {"content": [_text(answer)]}

    def _known(self) -> Fields:
        """With the board away there are no tools, and the agent starts as if nothing were wired."""
        if not self._catalogue:
            try:
                with Board.configured() as board:
                    self._catalogue = Fields(board.call("GET", "/ops", timeout=1))
            except Failure:
                pass
        return self._catalogue


def _masked(arguments: Fields) -> Json:
    """Masks a goal, a step and a claim as the verbs do, so that both ways give one name."""
    masks = {"goal": safe_line, "step": safe_step, "item": claim_name}
    masked = dict(arguments.raw)
    for name, mask in masks.items():
        if arguments.text(name):
            masked[name] = mask(arguments.text(name))
    return masked


def _text(value: object) -> Json:
    return {"type": "text", "text": json.dumps(value, ensure_ascii=False, separators=(",", ":"))}

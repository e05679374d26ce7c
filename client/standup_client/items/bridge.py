"""MCP over stdio, answered by the board's operations. It adds the token, session and repo."""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Callable, Mapping

from standup_client import __version__
from standup_client.api.board import Board, Json
from standup_client.base.claim_names import claim_name, safe_step
from standup_client.base.errors import Failure, Refused
from standup_client.base.loose import Fields
from standup_client.base.redact import safe_line
from standup_client.items.calls import TIMEOUT, operate, read
from standup_client.items.protocol import Catalogue, InputSchema, Tool

VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
# In seconds: how long a starting agent waits for the board, and the pause between later tries.
STARTUP_TIMEOUT = 1.0
RETRY_EVERY = 2.0

_PARSE_ERROR = -32700
_INVALID_REQUEST = -32600
_METHOD_NOT_FOUND = -32601


class Bridge:
    """One agent's MCP server.

    While the board is away it lists no tools, so that the agent starts with no error. It then keeps
    trying the board, and tells the agent when there are tools to list.
    """

    def __init__(
        self, defaults: Callable[[], Mapping[str, object]], write: Callable[[object], None]
    ) -> None:
        self._defaults = defaults
        self._write = write
        self._catalogue: Catalogue | None = None
        self._retries: threading.Thread | None = None
        self._writing = threading.Lock()
        self._closed = threading.Event()

    def receive(self, line: bytes) -> None:
        """Handle one line from the agent, and write the reply if it needs one."""
        try:
            message = json.loads(line.decode("utf-8-sig", "replace"))
        except (ValueError, RecursionError):
            self._send(_error(None, _PARSE_ERROR, "that is not JSON"))
            return
        reply: list[Json] | Json | None
        if isinstance(message, list) and message:
            answers = [self._answer(Fields(each), in_batch=True) for each in message]
            reply = [answer for answer in answers if answer]
        else:
            reply = self._answer(Fields(message), in_batch=False)
        if reply:
            self._send(reply)

    def close(self) -> None:
        """Stop trying the board. Nothing is written after this returns."""
        with self._writing:
            self._closed.set()

    def _send(self, message: object) -> None:
        with self._writing:
            if not self._closed.is_set():
                self._write(message)

    def _answer(self, message: Fields, in_batch: bool) -> Json | None:
        """Answer a request. A notification or a response gets None."""
        id = message.raw.get("id")
        method = message.text("method")
        if "result" in message or "error" in message:
            return None
        if not method:
            return _error(id, _INVALID_REQUEST, "no method")
        if "id" not in message:
            return None
        if in_batch and method == "initialize":
            return _error(id, _INVALID_REQUEST, "initialize must not be part of a batch")
        handlers = {
            "initialize": self._initialize,
            "ping": lambda _: {},
            "tools/list": self._list_tools,
            "tools/call": self._call_tool,
        }
        if method not in handlers:
            return _error(id, _METHOD_NOT_FOUND, "no such method")
        return {"jsonrpc": "2.0", "id": id, "result": handlers[method](message.child("params"))}

    def _initialize(self, params: Fields) -> Json:
        wanted = params.text("protocolVersion")
        result = {
            "protocolVersion": wanted if wanted in VERSIONS else VERSIONS[0],
            "capabilities": {"tools": {"listChanged": True}},
            "serverInfo": {"name": "standup", "version": __version__},
        }
        with contextlib.suppress(Failure):
            result["instructions"] = self._load_catalogue(STARTUP_TIMEOUT).instructions
        return result

    def _list_tools(self, _: Fields) -> Json:
        try:
            tools = self._load_catalogue(STARTUP_TIMEOUT).tools
            return {"tools": [_as_listed(tool) for tool in tools]}
        except Failure:
            if self._retries is None:
                self._retries = threading.Thread(target=self._wait_for_board, daemon=True)
                self._retries.start()
            return {"tools": []}

    def _call_tool(self, params: Fields) -> Json:
        try:
            answer = self._run(params.text("name"), params.child("arguments"))
        except Refused as refusal:
            return {"content": [_text(refusal.answer)], "isError": True}
        except Failure as failure:
            return {"content": [_text({"error": str(failure)})], "isError": True}
        return {"content": [_text(answer)]}

    def _run(self, name: str, arguments: Fields) -> Json:
        tools = self._load_catalogue(TIMEOUT).tools
        tool = next((tool for tool in tools if tool.name == name), None)
        if tool is None:
            raise Failure("there is no such tool")
        accepted = read(InputSchema, tool.inputSchema).properties
        defaults = {key: value for key, value in self._defaults().items() if key in accepted}
        with Board.configured() as board:
            return operate(board, name, {**defaults, **_masked(arguments)})

    def _load_catalogue(self, timeout: float) -> Catalogue:
        """Return the board's tools, which are fetched once. Raises while that cannot be done."""
        if self._catalogue is None:
            with Board.configured() as board:
                self._catalogue = read(Catalogue, board.call("GET", "/ops", timeout=timeout))
        return self._catalogue

    def _wait_for_board(self) -> None:
        """Try the board until it gives its tools, and then tell the agent to list them again."""
        while not self._closed.wait(RETRY_EVERY):
            try:
                self._load_catalogue(TIMEOUT)
            except Failure:
                continue
            with contextlib.suppress(BrokenPipeError):  # The agent has just exited.
                self._send({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"})
            return


def _as_listed(tool: Tool) -> Json:
    """Describe a tool to the agent, which need not pass the `session_id` that the bridge adds."""
    required = [
        name for name in read(InputSchema, tool.inputSchema).required if name != "session_id"
    ]
    return tool._replace(inputSchema={**tool.inputSchema, "required": required})._asdict()


def _error(id: object, code: int, message: str) -> Json:
    return {"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}}


def _masked(arguments: Fields) -> Json:
    """Mask a goal, a step and a claim as the verbs do, so that both ways give one name."""
    masks = {"goal": safe_line, "step": safe_step, "item": claim_name}
    masked = dict(arguments.raw)
    for name, mask in masks.items():
        if arguments.text(name):
            masked[name] = mask(arguments.text(name))
    return masked


def _text(value: object) -> Json:
    return {"type": "text", "text": json.dumps(value, ensure_ascii=False, separators=(",", ":"))}

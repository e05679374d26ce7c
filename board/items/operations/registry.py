"""Each operation is declared once. The routes, the MCP tools and the reference derive from it."""

from collections.abc import Awaitable, Callable
from enum import Enum
from inspect import cleandoc
from typing import Any, NamedTuple, TypeVar, get_type_hints

from board.errors import Forbidden, NotFound
from board.items.call import Call
from board.items.fields import Input
from board.items.views import Json

Handler = Callable[[Call, Any], Awaitable[Json]]
H = TypeVar("H", bound=Handler)


class Audience(Enum):
    ANYONE = "anyone"
    AGENT = "an agent, by its token"
    PERSON = "a person, signed in on the page"
    RUNNER = "the runner, by its token"
    RELAY = "the relay, by its token"
    PAGE = "the page"

    def admits(self, is_person: bool) -> bool:
        return self in (Audience.ANYONE, Audience.PAGE) or is_person == (self is Audience.PERSON)


class Operation(NamedTuple):
    name: str
    summary: str
    input: type[Input]
    audience: Audience
    writes: bool
    handler: Handler

    @property
    def is_tool(self) -> bool:
        return self.audience in (Audience.ANYONE, Audience.AGENT)

    async def run(self, call: Call, request: Input) -> Json:
        work = self.handler(call, request)
        return await (call.service.in_turn(work) if self.writes else work)


OPERATIONS: dict[str, Operation] = {}


def operation(audience: Audience = Audience.ANYONE, writes: bool = True) -> Callable[[H], H]:
    """Register a function as an operation.

    Its name is the operation's, its docstring the summary, and the type of `request` the input.
    """

    def register(handler: H) -> H:
        name, summary = handler.__name__, " ".join(cleandoc(handler.__doc__ or "").split())
        request = get_type_hints(handler)["request"]
        OPERATIONS[name] = Operation(name, summary, request, audience, writes, handler)
        return handler

    return register


def find(name: str, call: Call) -> Operation:
    if name not in OPERATIONS:
        raise NotFound("there is no such operation; GET /ops lists those for agents")
    found = OPERATIONS[name]
    if not found.audience.admits(call.credential.is_person):
        raise Forbidden(f"{name} is only for {found.audience.value}")
    return found

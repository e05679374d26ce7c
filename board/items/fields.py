"""The types of what operations accept."""

from typing import Annotated

from pydantic import AfterValidator, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from board.fields import Id, Name, Value, visible
from board.presence.model import Clone

MAX_PROSE = 20_000
MAX_LONG_TEXT = 250_000


def _tidy(text: str) -> str:
    text = visible(text)
    return text.strip("\n") if text.strip() else ""


def _not_blank(text: str) -> str:
    if not text:
        raise ValueError("must not be blank")
    return text


Prose = Annotated[str, Field(max_length=MAX_PROSE), AfterValidator(_tidy)]
NonBlankProse = Annotated[Prose, AfterValidator(_not_blank)]
LongText = Annotated[str, Field(max_length=MAX_LONG_TEXT), AfterValidator(_tidy)]
Number = Annotated[int, Field(ge=1, lt=2**40)]
Sha = Annotated[str, Field(pattern="^[0-9a-fA-F]{7,64}$"), AfterValidator(str.lower)]
Repo = Annotated[Name, Field(description="The repo's identity, such as github.com/acme/api")]


class Input(Value):
    """The body of a request. An unknown key is refused, so a misspelt `dry_run` moves nothing."""

    model_config = ConfigDict(extra="forbid")


class SessionRequest(Input):
    """A request that may name the session that makes it."""

    session_id: Annotated[Id | None, Field(description="The agent's own session")] = None


class ItemRequest(SessionRequest):
    """A request about one item."""

    id: Annotated[Number, Field(description="The item")]


class CloneRequest(Input):
    """A request that may describe the clone that it comes from. Agents are not shown that field."""

    clone: SkipJsonSchema[Clone | None] = None


class ChangeRequest(ItemRequest):
    """A request to change an item."""

    version: Annotated[Number | None, Field(description="Refuse unless this is current")] = None

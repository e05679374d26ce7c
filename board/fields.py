"""The types of text and numbers that the board accepts from outside."""

import re
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

MAX_ID = 200
MAX_TEXT = 2000

T = TypeVar("T")

_BREAKS = re.compile(r"[\t-\r\x85\u2028\u2029]+")
# Controls, bidi marks, and the invisible tag block that can smuggle words to a model.
_HIDDEN = re.compile(
    r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"
    r"\U000e0000-\U000e007f]"
)


def visible(text: str) -> str:
    """Without what could steer a terminal or hide from a reader. Newlines and tabs stay."""
    return text if text.isprintable() else _HIDDEN.sub("", text)


def one_line(text: str) -> str:
    return text if text.isprintable() else visible(_BREAKS.sub(" ", text))


def as_name(text: str) -> str:
    if name := one_line(text).strip():
        return name
    raise ValueError("must not be blank")


def _identifier(text: str) -> str:
    if text.isprintable():
        return text
    raise ValueError("must hold printable characters only")


def _web_url(text: str) -> str:
    if re.fullmatch(r"https?://\S+", text, re.IGNORECASE) and text.isprintable():
        return text
    raise ValueError("must be an http or https URL")


Text = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(one_line)]
Name = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(as_name)]
Id = Annotated[str, Field(min_length=1, max_length=MAX_ID), AfterValidator(_identifier)]
WebUrl = Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(_web_url)]
Count = Annotated[int, Field(ge=0, lt=2**53)]
Seconds = Annotated[float, Field(ge=0, lt=1e11, allow_inf_nan=False)]
# Describing every bad element of a 1 MiB list would take half a gigabyte.
Many = Annotated[tuple[T, ...], Field(fail_fast=True)]


class Value(BaseModel):
    """Validated once at the edge, and never changed. Unknown keys are ignored."""

    model_config = ConfigDict(frozen=True, defer_build=True)

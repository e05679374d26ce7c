"""Our own JSON, to and from records: named tuples and dataclasses with annotated fields.

Annotations are read as the text that they are written in. Evaluating `str | None` needs Python
3.10, and `typing.get_type_hints` would take a good part of a verb's time.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from enum import Enum
from functools import cache
from typing import Any, TypeVar

from standup_client.base.errors import Failure
from standup_client.base.text import plain

# Text that a terminal may show. It is made plain as it is decoded.
Line = str

T = TypeVar("T")
_Decoder = Callable[[Any], Any]


class Malformed(Failure):
    """The JSON does not have the shape of the record. The message names the field."""


def decode(record: type[T], value: object) -> T:
    """Unknown keys are ignored. A field that is absent or null takes its default."""
    kind: type = record
    decoded: T = _record_decoder(kind)(value)
    return decoded


def encode(value: object) -> Any:
    """The value as `json` can write it, with each record as an object."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, dict):
        return {key: encode(inner) for key, inner in value.items()}
    if type(value) in (list, tuple):
        assert isinstance(value, (list, tuple))
        return [encode(inner) for inner in value]
    return {name: encode(getattr(value, name)) for name in type(value).__annotations__}


@cache
def _record_decoder(record: type[Any]) -> _Decoder:
    decoders = {
        name: _decoder(_as_written(annotation), record.__module__)
        for name, annotation in record.__annotations__.items()
    }

    def decode_record(value: Any) -> Any:
        given = _checked(value, dict, "an object")
        fields = {}
        for name, decode_field in decoders.items():
            if given.get(name) is None:
                continue
            try:
                fields[name] = decode_field(given[name])
            except Malformed as problem:
                raise Malformed(f"{name}: {problem}") from None
        try:
            return record(**fields)
        except TypeError as error:
            raise Malformed(str(error).rpartition("() ")[2]) from None

    return decode_record


def _as_written(annotation: object) -> str:
    """A dataclass keeps an annotation's text, and a named tuple wraps it in a reference."""
    return str(getattr(annotation, "__forward_arg__", annotation))


def _decoder(annotation: str, module: str) -> _Decoder:
    annotation = annotation.removesuffix(" | None")
    if annotation in _SCALARS:
        return _SCALARS[annotation]
    container, _, arguments = annotation.removesuffix("]").partition("[")
    if container == "list":
        element = _decoder(arguments, module)
        return lambda value: [element(each) for each in _checked(value, list, "a list")]
    if container == "tuple":
        element = _decoder(arguments.removesuffix(", ..."), module)
        return lambda value: tuple(map(element, _checked(value, list, "a list")))
    if container == "dict":
        element = _decoder(arguments.removeprefix("str, "), module)
        return lambda value: {
            key: element(each) for key, each in _checked(value, dict, "an object").items()
        }
    named = getattr(sys.modules[module], annotation)
    if issubclass(named, Enum):
        return lambda value: _member(named, value)
    return _record_decoder(named)


def _checked(value: Any, kind: type[Any], description: str) -> Any:
    if type(value) is not kind:
        raise Malformed(f"must be {description}")
    return value


def _number(value: Any) -> float:
    # The bound also keeps out NaN and infinity, which Python's JSON allows.
    if type(value) not in (int, float) or not abs(value) < 2**63:
        raise Malformed("must be a number")
    return float(value)


def _member(choices: type[Enum], value: Any) -> Enum:
    try:
        return choices(value)
    except ValueError:
        raise Malformed(f"must be one of {[choice.value for choice in choices]}") from None


_SCALARS: dict[str, _Decoder] = {
    "str": lambda value: _checked(value, str, "text"),
    "Line": lambda value: plain(_checked(value, str, "text")),
    "int": lambda value: _checked(value, int, "a whole number"),
    "float": _number,
    "bool": lambda value: _checked(value, bool, "true or false"),
    "object": lambda value: value,
}

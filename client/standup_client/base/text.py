"""Text on its way to the board or a terminal."""

from __future__ import annotations

MAX_TEXT = 2000

_JOINERS = "\u200c\u200d"


def plain(text: str, limit: int = MAX_TEXT) -> str:
    """One clipped line, with no control, bidi or surrogate characters."""
    text = text[: limit + 1]
    if not text.isprintable():
        text = "".join(map(_printable, text))
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _printable(character: str) -> str:
    if character.isprintable() or character in _JOINERS:
        return character
    if character.isspace():
        return " "
    # An emoji that is newer than this Python counts as unprintable.
    return character if "\U0001f000" <= character <= "\U0001ffff" else ""


def short_id(session_id: str) -> str:
    """A UUID's first group, also inside `parked:<id>` and `<id>:<label>`."""
    parts = session_id.split(":")
    return ":".join(
        part[:8] if len(part) == 36 and part.count("-") == 4 else part for part in parts
    )


def age(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= length:
            return f"{int(seconds // length)}{unit}"
    return f"{max(int(seconds), 0)}s"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"

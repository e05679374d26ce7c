"""Text in terminal cells."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

BOLD, DIM, RED, GREEN, YELLOW, BLUE, MAGENTA, CYAN = "1", "2", "31", "32", "33", "34", "35", "36"


class Span(NamedTuple):
    text: str
    style: str = ""
    # A column of its own: cut or padded to this many cells.
    width: int | None = None


def cells(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells, text))


def clip(text: str, width: int) -> str:
    if cells(text[: 4 * width + 1]) <= width and len(text) <= 4 * width:
        return text
    kept, used = "", 0
    for character in text:
        if (used := used + _cells(character)) > width - 1:
            break
        kept += character
    return f"{kept}…" if width > 0 else ""


def draw(spans: Sequence[Span], width: int, colour: bool) -> str:
    line, column = "", 0
    for span in spans:
        room = width - column if span.width is None else min(span.width, width - column)
        text = clip(span.text, room)
        style = span.style if colour else ";".join({BOLD, DIM} & set(span.style.split(";")))
        line += f"\x1b[{style}m{text}\x1b[m" if style and text else text
        if span.width is None:
            column += cells(text)
        else:
            column += room
            # Terminals disagree on how wide some emoji are, so each column finds its own place.
            line += f"\x1b[K\x1b[{column + 1}G"
        if column >= width:
            break
    return line


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    wide = unicodedata.east_asian_width(character) in "WF" or character >= "\U0001f300"
    return 2 if wide else 1

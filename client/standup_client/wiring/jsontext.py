"""Changing JSON text so that all that did not change stays as it was written."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|(//[^\r\n]*|/\*.*?\*/)', re.DOTALL)
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


def without_comments(text: str) -> str:
    """Blanked, so that every line and offset stays where it was."""
    return _STRING_OR_COMMENT.sub(
        lambda found: re.sub(r"\S", " ", found[1]) if found[1] else found[0], text
    )


def rewrite(text: str, value: object) -> str:
    """`text` must parse, but for comments. New parts take its indentation and line ends."""
    editor = _Editor(text)
    start = editor.skip(0)
    old, end = _DECODER.raw_decode(editor.bare, start)
    return text[:start] + editor.change(start, end, old, value, 0) + text[end:]


class _Member(NamedTuple):
    """One of an object's pairs, or a list's values, with the text up to the commas around it."""

    lead: str
    label: str
    key: str | None
    value: object
    start: int
    end: int
    trail: str


class _Editor:
    def __init__(self, text: str) -> None:
        self.text, self.bare = text, without_comments(text)
        indent = re.search(r'\n([ \t]+)"', self.bare)
        self._indent = indent[1] if indent else "  "
        self._newline = "\r\n" if "\r\n" in text else "\n"

    def skip(self, at: int) -> int:
        space = _SPACE.match(self.bare, at)
        return space.end() if space else at

    def change(self, start: int, end: int, old: object, new: object, depth: int) -> str:
        if old == new:
            return self.text[start:end]
        if type(old) is not type(new) or not isinstance(new, (dict, list)):
            return self._write(new, depth)
        members = list(self._members(start))
        # Of two members with one key, the last counts.
        counted = {member.key: member for member in members}
        wanted = dict(new) if isinstance(new, dict) else dict(enumerate(new))
        parts: list[str] = []
        loose = ""  # The comments whose member is gone, or that came after the last one.
        for member in members:
            key = len(parts) if member.key is None else member.key
            if key in wanted and (member.key is not None or wanted[key] == member.value):
                counts = member.key is None or counted[member.key] is member
                value = wanted.pop(key) if counts else member.value
                text = self.change(member.start, member.end, member.value, value, depth + 1)
                trail = "" if member is members[-1] else member.trail
                lead = self._after(loose, member.lead, depth + 1)
                parts.append(lead + member.label + text + trail)
                loose = ""
            else:
                loose = self._after(loose, member.lead, depth + 1).rstrip()
        closing = members[-1].trail if members else self.text[start + 1 : end - 1]
        closing = self._after(loose, closing, depth)
        loose, space = closing.rstrip(), closing[len(closing.rstrip()) :]
        on_one_line = bool(members) and "\n" not in self.text[start:end]
        for key, added in wanted.items():
            label = f"{self._write(key)}: " if isinstance(new, dict) else ""
            if on_one_line:
                parts.append(f"{loose} {label}{self._write(added)}")
            else:
                parts.append(loose + self._break(depth + 1) + label + self._write(added, depth + 1))
            loose = ""
        if "\n" not in space and not members:
            space = self._break(depth)
        inside = ",".join(parts) + loose
        return self.text[start] + (inside and inside + space) + self.text[end - 1]

    def _members(self, opening: int) -> Iterator[_Member]:
        text, bare, before = self.text, self.bare, opening
        while bare[before] not in "]}" and bare[self.skip(before + 1)] not in "]}":
            first = self.skip(before + 1)
            key, start = None, first
            if text[opening] == "{":
                key, colon = _DECODER.raw_decode(bare, first)
                start = self.skip(self.skip(colon) + 1)
            value, end = _DECODER.raw_decode(bare, start)
            after = self.skip(end)
            lead, label = text[before + 1 : first], text[first:start]
            yield _Member(lead, label, key, value, start, end, text[end:after])
            before = after

    def _after(self, comments: str, gap: str, depth: int) -> str:
        """Joins them, so that a line comment does not run on into what follows."""
        runs_on = "//" in comments and not gap.lstrip(" \t\r").startswith("\n")
        return comments + (self._break(depth) if runs_on else "") + gap

    def _write(self, value: object, depth: int | None = None) -> str:
        """Without a depth, on one line."""
        text = json.dumps(value, indent=None if depth is None else self._indent, ensure_ascii=False)
        return text.replace("\n", self._break(depth or 0))

    def _break(self, depth: int) -> str:
        return self._newline + self._indent * depth

"""Changing JSON text so that all that did not change stays as it was written."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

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
        wanted = dict(new) if isinstance(new, dict) else dict(enumerate(new))
        parts, loose = self._keep(members, wanted, depth + 1)

        closing = members[-1].trail if members else self.text[start + 1 : end - 1]
        closing = self._after(loose, closing, depth)
        loose = closing.rstrip()
        space = closing[len(loose) :]
        if not members and "\n" not in space:
            space = self._break(depth)

        on_one_line = bool(members) and "\n" not in self.text[start:end]
        gap = " " if on_one_line else self._break(depth + 1)
        for key, added in wanted.items():
            label = f"{self._write(key)}: " if isinstance(new, dict) else ""
            text = self._write(added, None if on_one_line else depth + 1)
            parts.append(loose + gap + label + text)
            loose = ""
        inside = ",".join(parts) + loose
        return self.text[start] + (inside and inside + space) + self.text[end - 1]

    def _keep(
        self, members: list[_Member], wanted: dict[Any, object], depth: int
    ) -> tuple[list[str], str]:
        """Takes the members that stay out of `wanted`. Gives their text, and comments left over."""
        last_of = {member.key: member for member in members}
        parts: list[str] = []
        loose = ""
        for member in members:
            lead = self._after(loose, member.lead, depth)
            key = len(parts) if member.key is None else member.key
            if key not in wanted or (member.key is None and wanted[key] != member.value):
                loose = lead.rstrip()
                continue
            overridden = member.key is not None and last_of[member.key] is not member
            value = member.value if overridden else wanted.pop(key)
            text = self.change(member.start, member.end, member.value, value, depth)
            trail = "" if member is members[-1] else member.trail
            parts.append(lead + member.label + text + trail)
            loose = ""
        return parts, loose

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

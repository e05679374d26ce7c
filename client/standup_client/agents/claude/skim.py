"""Telling from a line's bytes that it need not be parsed. In any doubt, it must be."""

from __future__ import annotations

import json
import re
from collections.abc import Container, Iterable, Iterator

from standup_client.base.loose import Fields
from standup_client.transcripts.tokens import TokenCounter

# A record names its type before anything nested, except a reply, which opens with its message.
_OPENING = re.compile(
    rb'\{(?:"parentUuid":(?:".{36}"|null),"isSidechain":(?:false|(?P<of_subagent>true)),)?'
    rb'(?:"\w+":[^,{\[]*,)*?"(?:'
    rb'(?:attachment":\{")?type":"(?P<type>[\w-]+)"'
    rb'|message":\{(?:"model":"[^"]*",)?"id":"(?P<reply>[\w-]+)"'
    rb")"
)
_COUNTS = (
    "input_tokens",
    "output_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
)
_BILLED_APART = ("advisor_message", "compaction")
_ENDS = (b"}\n", b"}\r\n")
_USAGE = b'"usage":'
_USAGE_LENGTH = len(_USAGE)
_decode = json.JSONDecoder().raw_decode


def counts_in(usage: Fields) -> Iterable[object]:
    """A reply's tokens. Its own counts leave out an advisor's, and a compaction's on the server."""
    if usage.raw.get("iterations"):
        steps = usage.children("iterations")
        if extras := [step for step in steps if step.text("type") in _BILLED_APART]:
            return [sum(part.number(name) for part in (usage, *extras)) for name in _COUNTS]
    return map(usage.raw.get, _COUNTS)


def skim(
    lines: Iterable[bytes],
    wanted: Container[bytes],
    counter: TokenCounter | None = None,
    agent: str = "",
) -> Iterator[bytes]:
    """The lines that may be of a wanted type. With a counter, plain replies are only counted."""
    last_reply = last_usage = b""
    for line in lines:
        opening = _OPENING.match(line, 0, 400)
        if opening is None or not line.endswith(_ENDS):
            yield line
            continue
        of_subagent, kind, reply = opening.groups()
        if kind:
            if kind in wanted:
                yield line
            continue
        start = line.rfind(_USAGE) + _USAGE_LENGTH if counter else 0
        if reply == last_reply and line.startswith(last_usage, start):
            continue
        # A subagent's line in the session's own file is not to be counted as the session's.
        is_inline = of_subagent and not agent
        if counter and not is_inline and (found := _own_usage(line, start)):
            last_reply, last_usage = reply, found[1]
            counter.count(agent, reply.decode(), counts_in(found[0]))
        else:
            yield line


def _own_usage(line: bytes, start: int) -> tuple[Fields, bytes] | None:
    """Not if a tool's input has a usage too, a fork copied the line, or two lines ran together."""
    if line.find(_USAGE) + _USAGE_LENGTH != start or line.rfind(b'{"parentUuid"') > 0:
        return None
    rest = line[start:].decode("latin-1")
    if '"type":"assistant"' not in rest or "requestSessionId" in rest or "forkedFrom" in rest:
        return None
    try:
        usage, length = _decode(rest)
    except (ValueError, RecursionError):
        return None
    return Fields(usage), line[start : start + length]

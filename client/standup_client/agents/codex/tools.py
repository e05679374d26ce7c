"""The files that Codex's tools work on. It reads with the shell, and edits with patches."""

from __future__ import annotations

import os
import re

_READER = re.compile(r"(?:^|[\n;&|(])[ \t]*(?:cat|sed|head|tail|nl|bat) ([^\n;&|<>)]+)")
_WORD = re.compile(r"""'([^']+)'|"([^"]+)"|(\S+)""")
_MAX_COMMAND = 2000


def files_read(command: str, cwd: str) -> tuple[str, ...]:
    """The files that a command prints. Only words that name a file count, so no other is shared."""
    arguments = " ".join(_READER.findall(command[:_MAX_COMMAND]))
    words = dict.fromkeys(map("".join, _WORD.findall(arguments)))
    return tuple(word for word in words if os.path.isfile(os.path.join(cwd, word)))

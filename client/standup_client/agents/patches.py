"""The patch format of the `apply_patch` tool, which several agents give their models."""

from __future__ import annotations

import re

_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", re.MULTILINE)


def patched_files(patch: str) -> tuple[str, ...]:
    return tuple(_PATCHED.findall(patch))

"""A claim's name as it leaves the machine: with no secret, and still unlike every other."""

from __future__ import annotations

import os
import re

from standup_client.base.redact import mask, mask_keys, safe_line
from standup_client.base.text import plain

# Enough to make it slow to test guesses of a secret against its mark.
_ROUNDS = 100_000
_CLAIMED = "CLAIMED:"


def claim_name(text: str) -> str:
    """Masks any secret, and then adds a mark of the whole name to keep it apart from others."""
    name = plain(text).strip()
    masked = mask_keys(name) if _is_only_words(name) else mask(name)
    if masked == name:
        return name

    from hashlib import pbkdf2_hmac

    # The board ignores case and spacing, so the mark must too.
    folded = "".join(name.casefold().split())
    mark = pbkdf2_hmac("sha256", os.fsencode(folded), b"standup claim", _ROUNDS)
    return f"{masked} #{mark.hex()[:8]}"


def safe_step(text: str) -> str:
    """Masks a step. One that announces a claim keeps that claim apart from others."""
    if text.startswith(_CLAIMED):
        return plain(f"{_CLAIMED} {claim_name(text.removeprefix(_CLAIMED))}").strip()
    return safe_line(text).strip()


def _is_only_words(name: str) -> bool:
    """`token: refresh_flow` names a piece of work. Only a password may be a word and a secret."""
    if re.search(r"pass|pwd", name, re.IGNORECASE):
        return False
    words = re.split(r"[ _:./#-]+", name)
    return all(re.fullmatch(r"[A-Z]?[a-z]{0,15}|[A-Z]{1,12}|v?\d{1,5}", word) for word in words)

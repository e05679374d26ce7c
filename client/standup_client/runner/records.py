"""The small JSON files under `.standup/`, each of which holds one typed record."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TypeVar

from standup_client.base.files import write_atomically
from standup_client.base.typed import Malformed, decode, encode

T = TypeVar("T")


def read_record(kind: type[T], path: Path) -> T | None:
    """Read the record in a file. None if the file is missing or damaged."""
    try:
        return decode(kind, json.loads(path.read_bytes()))
    except (OSError, ValueError, Malformed):
        return None


def write_record(path: Path, record: object) -> None:
    write_atomically(path, json.dumps(encode(record)).encode())

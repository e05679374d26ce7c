"""Reading JSON that another program wrote, where any value may be absent or of another type."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any


class Fields:
    """A JSON object, whose every read gives the type that was asked for, or its empty value."""

    def __init__(self, value: object) -> None:
        self.raw: Mapping[str, Any] = value if isinstance(value, dict) else {}

    @classmethod
    def parse(cls, data: bytes | bytearray) -> Fields:
        try:
            return cls(json.loads(data.decode("utf-8-sig", "replace")))
        except (ValueError, RecursionError):
            return cls(None)

    @classmethod
    def read(cls, path: str) -> Fields:
        try:
            with open(path, "rb") as file:
                return cls.parse(file.read())
        except (OSError, ValueError):
            return cls(None)

    def __bool__(self) -> bool:
        return bool(self.raw)

    def __contains__(self, name: str) -> bool:
        return name in self.raw

    def text(self, name: str) -> str:
        value = self.raw.get(name)
        return value if isinstance(value, str) else ""

    def number(self, name: str) -> float:
        value = self.raw.get(name)
        return value if isinstance(value, (int, float)) and abs(value) < 2**53 else 0

    def flag(self, name: str) -> bool:
        return self.raw.get(name) is True

    def child(self, name: str) -> Fields:
        return Fields(self.raw.get(name))

    def children(self, name: str) -> list[Fields]:
        return [Fields(value) for value in self._list(name)]

    def texts(self, name: str) -> list[str]:
        return [value for value in self._list(name) if isinstance(value, str)]

    def _list(self, name: str) -> list[Any]:
        value = self.raw.get(name)
        return value if isinstance(value, list) else []

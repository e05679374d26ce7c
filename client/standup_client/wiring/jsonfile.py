"""Editing a JSON file that belongs to the user."""

from __future__ import annotations

import copy
import json
import re
from pathlib import Path
from typing import Any

from standup_client.errors import Failure
from standup_client.files import write_atomically

_BOM = "\ufeff"


class JsonFile:
    """Change `data`, then save. Key order, indentation, line ends and a BOM are kept."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self._text = path.read_bytes().decode() if path.exists() else ""
            content = self._text.removeprefix(_BOM)
            self.data: dict[str, Any] = json.loads(content) if content.strip() else {}
        except UnicodeError:
            raise self.problem("it is not UTF-8 text") from None
        except json.JSONDecodeError as error:
            hint = "comments and trailing commas are not JSON"
            raise self.problem(f"line {error.lineno}: {error.msg} ({hint})") from None
        except (ValueError, RecursionError) as error:
            raise self.problem(str(error)) from None
        if not isinstance(self.data, dict):
            raise self.problem("line 1: it must hold a JSON object")
        self._original = copy.deepcopy(self.data)

    def problem(self, what: str) -> Failure:
        return Failure(f"{self.path}: {what}; nothing was changed. Mend it, and run this again")

    @property
    def is_changed(self) -> bool:
        return self.data != self._original

    def save(self) -> None:
        """A file that is left with nothing in it is removed, unless it is a link."""
        if not self.is_changed:
            return
        if not self.data and not self.path.is_symlink():
            self.path.unlink()
            return
        indent = re.search(r"\n([ \t]+)\S", self._text)
        text = json.dumps(self.data, indent=indent[1] if indent else 2, ensure_ascii=False)
        if not self._text or self._text.endswith("\n"):
            text += "\n"
        if "\r\n" in self._text:
            text = text.replace("\n", "\r\n")
        if self._text.startswith(_BOM):
            text = _BOM + text
        write_atomically(self.path, text.encode(errors="backslashreplace"))

"""Editing a JSON file that belongs to the user."""

from __future__ import annotations

import copy
import json
from pathlib import Path
from typing import Any

from standup_client.base.errors import Failure
from standup_client.base.files import write_atomically
from standup_client.wiring.jsontext import rewrite, without_comments

_BOM = "\ufeff"


class JsonFile:
    """Change `data`, then save. What did not change is kept byte for byte."""

    def __init__(self, path: Path, allows_comments: bool = False, is_private: bool = False) -> None:
        """A private file that is not there yet is made for its user alone."""
        self.path = path
        self._allows_comments = allows_comments
        self._is_private = is_private
        try:
            text = path.read_bytes().decode() if path.exists() else ""
            self._bom = _BOM if text.startswith(_BOM) else ""
            self._text = text.removeprefix(_BOM)
            if not self._bare(self._text).strip():
                self._text += "\n{}\n" if self._text.strip() else "{}\n"
            self.data: dict[str, Any] = json.loads(self._bare(self._text))
        except OSError as error:
            raise self.problem(error.strerror or str(error)) from None
        except UnicodeError:
            raise self.problem("it is not UTF-8 text") from None
        except json.JSONDecodeError as error:
            raise self.problem(_explain(error)) from None
        except (ValueError, RecursionError) as error:
            raise self.problem(str(error)) from None
        if not isinstance(self.data, dict):
            raise self.problem("line 1: it must hold a JSON object")
        self._original = copy.deepcopy(self.data)

    def problem(self, what: str) -> Failure:
        return Failure(f"{self.path}: {what}; it was left as it is. Mend it, and run this again")

    @property
    def is_changed(self) -> bool:
        return self.data != self._original

    def save(self) -> None:
        """A file that is left with nothing in it is removed, unless it is a link."""
        if not self.is_changed:
            return
        text = rewrite(self._text, self.data)
        if text.strip() == "{}" and not self.path.is_symlink():
            self.path.unlink()
        else:
            mode = 0o600 if self._is_private and not self.path.exists() else None
            write_atomically(self.path, (self._bom + text).encode(errors="backslashreplace"), mode)

    def _bare(self, text: str) -> str:
        return without_comments(text) if self._allows_comments else text


def _explain(error: json.JSONDecodeError) -> str:
    """Python points at the bracket after a trailing comma, which may be lines further down."""
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if after.startswith(("//", "/*")):
        return f"line {error.lineno}: JSON allows no comment"
    if before.endswith(",") and after.startswith(("}", "]")):
        line = before.count("\n") + 1
        return f"line {line}: JSON allows no trailing comma"
    return f"line {error.lineno}: {error.msg}"

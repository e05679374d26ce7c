"""KEY=VALUE files, as people save them."""

from __future__ import annotations

import re

from standup_client.base.errors import Unconfigured
from standup_client.base.files import write_atomically

_ASSIGNMENT = re.compile(r"(?:export\s+)?(\w+)\s*=\s*(.*)")


def parse(text: str, source: str) -> dict[str, str]:
    values = {}
    for number, line in enumerate(text.split("\n"), start=1):
        line = line.strip()
        if not line or line.startswith("#"):
            continue
        assignment = _ASSIGNMENT.fullmatch(line)
        value = _unquoted(assignment[2]) if assignment else None
        if assignment is None or value is None:
            raise Unconfigured(
                f"{source}, line {number}: write it as KEY=VALUE, with paired quotes"
            )
        values[assignment[1].upper()] = value
    return values


def read(path: str) -> dict[str, str]:
    return parse(_text(path), path)


def update(path: str, changes: dict[str, str | None]) -> None:
    """Sets keys, or with None removes them. Other lines stay as they are."""
    kept = [
        line
        for line in _text(path).splitlines()
        if not ((match := _ASSIGNMENT.fullmatch(line.strip())) and match[1].upper() in changes)
    ]
    kept += [f"{key}={value}" for key, value in changes.items() if value is not None]
    write_atomically(path, "".join(f"{line}\n" for line in kept).encode(), 0o600)


def _text(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return file.read()
    except FileNotFoundError:
        return ""
    except UnicodeError:
        raise Unconfigured(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise Unconfigured(f"cannot read {path}: {error.strerror}") from None


def _unquoted(value: str) -> str | None:
    if value[:1] in ("'", '"'):
        inside, closed, rest = value[1:].partition(value[0])
        return inside if closed and rest.lstrip()[:1] in ("", "#") else None
    return value.replace("\t#", " #").partition(" #")[0].rstrip()

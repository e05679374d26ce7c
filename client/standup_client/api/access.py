"""The board's answers about itself, about signing in and about who has access."""

from __future__ import annotations

from typing import NamedTuple

from standup_client.api.rows import FIRST_RELEASE
from standup_client.base.typed import Line


class BoardConfig(NamedTuple):
    github_client_id: str = ""
    github_url: str = "https://github.com"
    version: Line = FIRST_RELEASE


class Grant(NamedTuple):
    """A new token. Some boards name its owner by `email` alone."""

    token: str = ""
    owner: Line = ""
    email: Line = ""


class RefusedCode(NamedTuple):
    remedy: Line = "standup invite NAME"


class Device(NamedTuple):
    label: Line = ""
    last_used_at: float = 0


class Person(NamedTuple):
    owner: Line
    admin: bool = False
    removed: bool = False
    machines: tuple[Device, ...] = ()
    browsers: tuple[Device, ...] = ()


class People(NamedTuple):
    now: float
    people: tuple[Person, ...]


class Removal(NamedTuple):
    owner: Line
    known: bool = False

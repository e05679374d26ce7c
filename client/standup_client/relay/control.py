"""Asking the relay something, from a verb."""

from __future__ import annotations

import contextlib
import json
import os
from typing import TypeVar

from standup_client import hook
from standup_client.base import typed

TIMEOUT = 3.0

Answer = TypeVar("Answer")


def ask(
    request: tuple[object, ...],
    answer: type[Answer],
    start: bool = False,
    env: hook.Environment | None = None,
) -> Answer | None:
    """Sends one of `requests`. None if no relay answers.

    It changes directory for a moment, so mind other threads.
    """
    env = dict(os.environb) if env is None else env
    try:
        here = os.getcwd()
    except OSError:
        here = "/"
    try:
        try:
            relay = hook.reach(env) if start else hook.connect(env)
        finally:
            os.chdir(here)
        with contextlib.closing(relay):
            relay.settimeout(TIMEOUT)
            verb = type(request).__name__.lower().encode()
            body = json.dumps(typed.encode(request)).encode()
            return typed.decode(answer, json.loads(hook.exchange(relay, {b"verb": verb}, [body])))
    except (OSError, ValueError, typed.Malformed):
        return None

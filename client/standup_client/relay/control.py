"""Asking the relay something, from a verb."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Mapping

from standup_client import hook
from standup_client.shapes import Fields

TIMEOUT = 3.0


def ask(
    verb: str,
    request: Mapping[str, object] | None = None,
    start: bool = False,
    env: hook.Environment | None = None,
) -> Fields:
    """Empty if there is no relay. It changes directory for a moment: mind other threads."""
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
            body = json.dumps(request or {}).encode()
            return Fields.parse(hook.exchange(relay, {b"verb": verb.encode()}, [body]))
    except OSError:
        return Fields(None)

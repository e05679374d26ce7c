"""The JSON that an agent's hook passes to `register` and `deregister`, in that agent's format."""

from __future__ import annotations

import os
from typing import NamedTuple

from standup_client import hook
from standup_client.base.loose import Fields


class HookInput(NamedTuple):
    payload: Fields
    # None unless the hook is for a prompt.
    prompt: str | None


def read_hook_input() -> HookInput:
    """Reads standard input, which is empty where no hook runs the verb."""
    payload = Fields(None) if os.isatty(0) else Fields.parse(b"".join(hook.read_input(0.2)))
    return HookInput(payload, payload.text("prompt") if "prompt" in payload else None)

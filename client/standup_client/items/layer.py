"""Work items' part in the relay."""

from __future__ import annotations

from standup_client.relay.layer import Layer


class HookRules(Layer):
    pass

"""One line of counts. Status bars run this every few seconds, so it imports as little as a hook."""

import posix

from standup_client import hook

TIMEOUT = 1.0


def fetch(form: bytes) -> bytes:
    """Empty when there is nothing to ask. It changes directory."""
    env = posix.environ
    if not hook.is_configured(env):
        return b""
    try:
        relay = hook.reach(env)
        relay.settimeout(TIMEOUT)
        return hook.exchange(relay, {b"verb": b"statusline"}, [b'{"form": "%b"}' % form])
    except OSError:
        return b""


def main() -> int:
    posix.write(1, fetch(b"text") + b"\n")
    return 0

"""Hands an agent's event to the relay, prints the answer, and always exits 0 within a second.

This runs twice for every tool call, as `python -IS hook.py AGENT`. So it imports only what is
built into the interpreter: `os`, `socket` and `json` would more than double its cost.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import posix
import select
import sys
import time

DEADLINE = 0.9
MAX_PAYLOAD = 64 * 2**20

Environment = dict[bytes, bytes]


def config_file(env: Environment) -> bytes:
    return env.get(b"HOME", b"") + b"/.config/standup/env"


def is_configured(env: Environment) -> bool:
    in_environment = env.get(b"STANDUP_URL") and env.get(b"STANDUP_TOKEN")
    return bool(in_environment) or posix.access(config_file(env), posix.R_OK)


def state_folder(env: Environment) -> bytes:
    return (env.get(b"XDG_STATE_HOME") or env.get(b"HOME", b"") + b"/.local/state") + b"/standup"


def relay_name(env: Environment) -> bytes:
    """Names the relay for one board and for the processes that it can see.

    Machines may share a home folder, and containers a host name too.
    """
    # A Mac takes a new name from each network that it joins, which would part it from its relay.
    host = "" if sys.platform == "darwin" else posix.uname().nodename
    board = [env.get(name, b"") for name in (b"STANDUP_URL", b"STANDUP_TOKEN")]
    identity = b"\0".join([host.encode(), *board])
    try:
        namespace = posix.stat("/proc/self/ns/pid").st_ino
    except OSError:
        namespace = 0
    return b"relay-%x-%x" % (int.from_bytes(identity, "big") % 0xFFFFFFFFFFFFFFC5, namespace)


def connect(env: Environment) -> _socket.socket:
    """Changes directory: a socket's path may have 104 bytes, and a relative one always fits."""
    posix.chdir(state_folder(env))
    relay = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        relay.connect(relay_name(env) + b".sock")
    except OSError:
        relay.close()
        raise
    return relay


def reach(env: Environment) -> _socket.socket:
    """As `connect`, but starts the relay if there is none."""
    try:
        return connect(env)
    except OSError:
        if __name__ == "__main__":
            sys.path.append(__file__.rsplit("/", 2)[0])
        from standup_client import launch

        return launch.start(state_folder(env), relay_name(env), env, lambda: connect(env))


def send(relay: _socket.socket, fields: Environment, chunks: list[bytes]) -> None:
    """A message is NAME=VALUE fields that each end in NUL, one more NUL, and then the body."""
    relay.sendall(b"\0".join(map(b"=".join, fields.items())) + b"\0\0")
    for chunk in chunks:
        relay.sendall(chunk)
    relay.shutdown(_socket.SHUT_WR)


def receive(peer: _socket.socket) -> bytes:
    return b"".join(iter(lambda: peer.recv(65536), b""))


def exchange(relay: _socket.socket, fields: Environment, chunks: list[bytes]) -> bytes:
    send(relay, fields, chunks)
    return receive(relay)


def read_input(patience: float = 0.5) -> list[bytes]:
    """Standard input up to its end, or up to a silence, since a caller may leave it open."""
    chunks, size, wait = [], 0, patience
    while select.select([0], [], [], wait)[0] and (chunk := posix.read(0, 2**20)):
        size += len(chunk)
        if size <= MAX_PAYLOAD:
            chunks.append(chunk)
        wait = 0.1 if chunk.rstrip().endswith(b"}") else patience
    return chunks if size <= MAX_PAYLOAD else []


def _relay_event(agent: str) -> None:
    env = posix.environ
    payload = read_input()
    if payload and is_configured(env):
        # Only the agent's adapter knows which variables matter. The relay keeps no others.
        fields = dict(env)
        fields[b"verb"] = b"hook"
        fields[b"agent"] = agent.encode()
        fields[b"ppid"] = b"%d" % posix.getppid()
        # A relay that was held up must not take an old event for news.
        fields[b"at"] = b"%f" % time.time()
        posix.write(1, exchange(reach(env), fields, payload))


def main(arguments: list[str]) -> None:
    try:
        _signal.signal(_signal.SIGTERM, _signal.SIG_IGN)
        _signal.signal(_signal.SIGALRM, lambda *_: posix._exit(0))
        _signal.setitimer(_signal.ITIMER_REAL, DEADLINE)
        _relay_event(arguments[0] if arguments else "")
    finally:
        # Whatever went wrong: exit 2 would make the agent block the tool call.
        posix._exit(0)


if __name__ == "__main__":
    main(sys.argv[1:])

"""Starting the relay. Whoever gets the lock binds the socket first, so no event is lost."""

from __future__ import annotations

import _socket
import fcntl
import os
import sys
import time
from collections.abc import Callable

LISTENER_FD, LOCK_FD = 3, 4
PATIENCE = 3.0

# What git, ssh and gh need. The agent's API keys stay with the agent.
_KEPT = (
    *(b"HOME", b"PATH", b"USER", b"LOGNAME", b"LANG", b"TMPDIR", b"SSH_AUTH_SOCK"),
    *(b"STANDUP_URL", b"STANDUP_TOKEN", b"STANDUP_MACHINE", b"GH_HOST", b"GH_CONFIG_DIR"),
    *(b"GH_TOKEN", b"GITHUB_TOKEN", b"GH_ENTERPRISE_TOKEN", b"GITHUB_ENTERPRISE_TOKEN"),
    *(b"GIT_SSH", b"GIT_SSH_COMMAND", b"GIT_CONFIG_GLOBAL", b"GIT_CONFIG_NOSYSTEM"),
    b"GIT_CONFIG_SYSTEM",
    *(b"HTTPS_PROXY", b"https_proxy", b"NO_PROXY", b"no_proxy", b"DBUS_SESSION_BUS_ADDRESS"),
)
_KEPT_PREFIXES = (b"XDG_", b"LC_", b"SSL_CERT_")


def command(name: str) -> list[str]:
    package = os.path.dirname(os.path.abspath(__file__))
    return [
        sys.executable,
        "-IS",
        "-X",
        "utf8",
        os.path.join(package, "relay", "__main__.py"),
        name,
    ]


def start(
    folder: bytes, name: bytes, env: dict[bytes, bytes], connect: Callable[[], _socket.socket]
) -> _socket.socket:
    """Starts the relay of this name unless another caller does, and connects to it.

    `connect` must change to the relay's folder.
    """
    os.makedirs(folder, mode=0o700, exist_ok=True)
    deadline = time.monotonic() + PATIENCE
    while True:
        try:
            return connect()
        except OSError:
            if time.monotonic() > deadline:
                raise
        if not _try_to_start(os.fsdecode(name), env):
            time.sleep(0.005)  # Another caller is starting one, or an old one is leaving.


def _try_to_start(name: str, env: dict[bytes, bytes]) -> bool:
    lock = os.open(f"{name}.lock", os.O_RDWR | os.O_CREAT, 0o600)
    listener = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.path.lexists(f"{name}.sock"):
            os.unlink(f"{name}.sock")
        listener.bind(f"{name}.sock")
        os.chmod(f"{name}.sock", 0o600)
        listener.listen(512)
        _spawn(name, env, listener.fileno(), lock)
    except BlockingIOError:
        return False
    finally:
        listener.close()
        os.close(lock)
    return True


def _spawn(name: str, env: dict[bytes, bytes], listener: int, lock: int) -> None:
    # Moved out of the way first, in case either is already 3 or 4.
    spare = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 10) for fd in (listener, lock)]
    kept = {key: env[key] for key in env if key in _KEPT or key.startswith(_KEPT_PREFIXES)}
    try:
        starter = os.posix_spawn(
            sys.executable,
            command(name),
            kept,
            file_actions=[
                *((os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in (0, 1, 2)),
                (os.POSIX_SPAWN_DUP2, spare[0], LISTENER_FD),
                (os.POSIX_SPAWN_DUP2, spare[1], LOCK_FD),
            ],
            setpgroup=0,
        )
    finally:
        for fd in spare:
            os.close(fd)
    os.waitpid(starter, 0)  # It forks the relay and exits at once.

"""The server as a process: its socket, its signals and its quick, clean end."""

import asyncio
import errno
import gc
import logging
import resource
import signal
import socket
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

import hypercorn.asyncio.run
import uvloop
from hypercorn.asyncio import serve
from hypercorn.asyncio.tcp_server import TCPServer
from hypercorn.config import Config

from board.app import App, open_app
from board.errors import StartupError
from board.settings import Settings

BACKLOG = 2048
GRACE = 0.5


Opener = Callable[[Settings], AbstractAsyncContextManager[App]]


class _Connection(TCPServer):
    """Ends when its peer leaves. Hypercorn's own keeps its socket until the keep-alive runs out."""

    async def _read_data(self) -> None:
        await super()._read_data()
        await self.idle_task.stop()


def run(
    settings: Settings, on_ready: Callable[[Settings], None], opener: Opener = open_app
) -> None:
    """Serves until SIGINT or SIGTERM. `on_ready` gets the settings with the port that was bound."""
    logging.basicConfig(format="standup: %(message)s", level=logging.WARNING)
    _allow_many_connections()
    with _listen(settings.host, settings.port) as listener:
        bound = settings.model_copy(update={"port": listener.getsockname()[1]})
        uvloop.run(_serve(bound, listener, on_ready, opener))


async def _serve(
    settings: Settings,
    listener: socket.socket,
    on_ready: Callable[[Settings], None],
    opener: Opener,
) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    config = Config()
    config.backlog = BACKLOG
    config.graceful_timeout = GRACE
    config.keep_alive_timeout = 75  # Longer than a relay's heartbeat, and than a proxy's 60 s.
    config.keep_alive_max_requests = 2**31
    config.include_server_header = False
    config.errorlog = logging.getLogger("hypercorn")
    hypercorn.asyncio.run.TCPServer = _Connection  # type: ignore[attr-defined]

    asyncio.get_running_loop().set_exception_handler(_log_unless_cancelled)

    async with opener(settings) as app:
        on_ready(settings)
        _calm_the_collector()
        config.bind = [f"fd://{listener.detach()}"]
        serving = asyncio.create_task(serve(app, config, shutdown_trigger=stop.wait))
        serving.add_done_callback(lambda _: stop.set())
        await stop.wait()
        app.board.hub.close()
        await asyncio.wait([serving], timeout=2 * GRACE)
    await _abandon_connections()
    if not serving.cancelled():
        serving.result()


async def _abandon_connections() -> None:
    """A peer that never reads survives one cancellation: Hypercorn then waits to flush to it."""
    while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks, timeout=0.05)


def _log_unless_cancelled(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Some releases of asyncio report each connection that a shutdown cuts as a failure."""
    if not isinstance(context.get("exception"), asyncio.CancelledError):
        loop.default_exception_handler(context)


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server(
            (host, port), family=family, backlog=BACKLOG, dualstack_ipv6=host == "::"
        )
    except (OSError, ValueError, TypeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise StartupError(f"port {port} is in use; choose another with --port") from None
        raise StartupError(f"cannot listen on {host}:{port}: {error}") from None


def _calm_the_collector() -> None:
    """With a thousand streams open, a full collection is a pause that every viewer sees."""
    gc.freeze()
    gc.set_threshold(20_000, 20, 50)


def _allow_many_connections() -> None:
    """The usual soft limit, 1,024 or on macOS 256, is less than one owner's streams."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))

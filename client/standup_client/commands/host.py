"""serve, invite and token: the only module that imports the server."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from itertools import chain
from typing import TYPE_CHECKING

from standup_client.agents import shells
from standup_client.base import config
from standup_client.base.errors import Failure, Unconfigured
from standup_client.base.system import open_link
from standup_client.commands.relay import followed_agents, keep_following
from standup_client.commands.running import Parser, show
from standup_client.wiring.launcher import clone_root, link_launcher

if TYPE_CHECKING:
    from board.settings import Settings

_OWNER = 'a name or an email; default: "local", the host, whom "standup serve" signs in'


def serve(parser: Parser) -> int:
    parser.add_argument("--host", help="default: HOST, or 127.0.0.1")
    parser.add_argument("--port", help="default: PORT, or 8080")
    parser.add_argument("--no-open", action="store_true", help="do not open a browser")
    parser.add_argument("--no-login", action="store_true", help="leave this machine's client alone")
    parser.add_argument("--demo", action="store_true", help="play an invented team, in memory")
    args = parser.parse()
    with _server_side():
        from board import server
        from board.settings import load_settings

        settings = load_settings(host=args.host, port=args.port)
        if args.demo:
            from board.demo.serve import run

            run(settings, partial(_demo_is_ready, args))
        else:
            server.run(settings, partial(_board_is_ready, args))
    return 0


def invite(parser: Parser) -> int:
    parser.add_argument("owner", nargs="?", help=_OWNER)
    parser.add_argument("--url", help="the address at which the board is reached")
    args = parser.parse()
    refuse_agents("invite")
    with _server_side():
        from board import host
        from board.settings import LOCAL_OWNER, load_settings

        settings = load_settings()
        url = (args.url or host.last_url(settings)).rstrip("/")
        codes = host.invite(settings, args.owner, url)
    if codes.owner == LOCAL_OWNER:
        whom = (
            f"This invite is for you, the host. Whoever uses it becomes {LOCAL_OWNER}, and sees "
            f"your prompts.\nFor anyone else, add their name: {host.program()} invite NAME"
        )
    else:
        whom = f"This invite is for {codes.owner}. Whoever uses it signs in under that name."
    if sys.stdout.isatty() and not args.json:
        codes.qr_code().terminal(compact=True, border=2)
    text = (
        f"{whom}\nEach works once, within 15 minutes.\nIn a browser:\n  {codes.link}\n"
        f"On a machine with agents:\n  {codes.command}"
    )
    show(args, codes._asdict(), text)
    return 0


def token(parser: Parser) -> int:
    parser.add_argument("owner", nargs="?", help=_OWNER)
    parser.add_argument("--label", default="standup token", help="its name on the page")
    args = parser.parse()
    with _server_side():
        from board import host
        from board.settings import load_settings

        text = host.token(load_settings(), args.owner, args.label)
    show(args, {"token": text}, text)
    return 0


def refuse_agents(verb: str) -> None:
    """Fail where the environment shows an agent's session: this verb is for a person to run."""
    if sign := shells.sign_of_agent():
        raise Failure(
            f'"standup {verb}" is for a person, and {sign} shows that this is an agent\'s '
            "session; run it in a terminal of your own"
        )


def host_login(url: str | None) -> tuple[str, str]:
    """Return the board's address, and a credential that shows its secret to be readable here."""
    with _server_side():
        from board import host
        from board.settings import load_settings

        settings = load_settings()
        return (url or host.last_local_url(settings)).rstrip("/"), host.host_pass(settings)


@contextlib.contextmanager
def _server_side() -> Iterator[None]:
    if not (find_spec("board") and find_spec("quart")):
        clone = clone_root()
        installed = clone and clone / ".venv" / "bin" / "standup"
        if installed and installed.exists() and not installed.samefile(sys.argv[0]):
            os.execv(installed, [str(installed), *sys.argv[1:]])
        raise Failure(
            f'the server is not installed; in {clone or "a clone"}, run "make run" or '
            '"pip install ." with Python 3.11 or later'
        )
    from board.errors import StartupError

    try:
        yield
    except StartupError as error:
        raise Failure(str(error)) from None


def _board_is_ready(args: argparse.Namespace, settings: Settings) -> None:
    from board import host
    from board.settings import LOCAL_OWNER

    host.remember_urls(settings)
    notes = host.advice(settings)
    if not args.no_login:
        notes += _join(settings) if _is_personal(settings) else _how_to_join(settings)
    _announce(args, settings, LOCAL_OWNER, notes)


def _demo_is_ready(args: argparse.Namespace, settings: Settings) -> None:
    from board import host
    from board.demo.cast import VIEWER

    url, client_token = host.local_url(settings), host.token(settings, VIEWER, "terminal")
    login = f"STANDUP_URL={url} STANDUP_TOKEN={client_token}"
    notes = [
        "The team is invented, and nothing is saved.",
        f"In a terminal: {login} {host.program()} watch --all",
    ]
    _announce(args, settings, VIEWER, notes)


def _announce(args: argparse.Namespace, settings: Settings, owner: str, notes: list[str]) -> None:
    from board import host

    url = host.public_url(settings)
    link = host.invite(settings, owner, url).link
    welcome = f"Sign in as {owner} (for you alone; once, within 15 minutes): {link}"
    lines = [f"standup is at {url}", welcome, *notes]
    show(args, {"url": url, "link": link, "notes": notes}, "\n".join(lines))
    sys.stdout.flush()
    if not args.no_open:
        open_link(link)


def _is_personal(settings: Settings) -> bool:
    """Nobody configured this board for others, so it is the board of this machine's user."""
    return not (settings.secret_key or settings.github_client_id or settings.standup_team)


def _join(settings: Settings) -> list[str]:
    """Logs this machine in if it has no other board, and shows its sessions here either way."""
    from board import host
    from board.settings import LOCAL_OWNER

    url = host.local_url(settings)
    try:
        client = config.load()
        ours = host.owner_of(settings, client.token) is not None
        if ours and client.url != url and _is_loopback(client.url):
            config.save(url, client.token)  # The same board, on another port.
        elif not client.url and not client.token:
            config.save(url, host.token(settings, LOCAL_OWNER, client.machine))
            ours = True
    except (Unconfigured, OSError) as error:
        return [f"This machine is not logged in: {error}"]
    login = (url, host.token(settings, LOCAL_OWNER, "standup serve"))
    threading.Thread(target=_follow, args=[*login, ours], daemon=True).start()
    if not ours:
        return _how_to_join(settings)
    with contextlib.suppress(OSError):  # The lines below give a command that needs no link.
        link_launcher()
    return [
        f"{followed_agents()} sessions show up now. For warnings and other agents, run: "
        f"{host.program()} init --global"
    ]


def _how_to_join(settings: Settings) -> list[str]:
    """Say so if this machine is not logged in to this board, with a command that logs it in."""
    from board import host
    from board.settings import LOCAL_OWNER

    try:
        client = config.load()
    except (Unconfigured, OSError) as error:
        return [f"This machine is not logged in: {error}"]
    if host.owner_of(settings, client.token) is not None:
        return []
    command = host.invite(settings, LOCAL_OWNER, host.local_url(settings)).command
    if client.is_complete:
        return [f"This machine stays logged in to {client.url}. To switch, run: {command}"]
    return [f"This machine is not logged in. To show its agents as {LOCAL_OWNER}, run: {command}"]


def _follow(url: str, token: str, logged_in: bool) -> None:
    """Through the machine's relay while it is logged in here, and else through one of its own."""
    env = dict(os.environb)
    own = {**env, b"STANDUP_URL": url.encode(), b"STANDUP_TOKEN": token.encode()}
    shared = keep_following(config.load().url, env) if logged_in else ()
    for _ in chain(shared, keep_following(url, own)):
        pass


def _is_loopback(url: str) -> bool:
    return url.startswith(("http://127.0.0.1:", "http://localhost:"))

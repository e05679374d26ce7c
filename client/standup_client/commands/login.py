"""login and logout."""

from __future__ import annotations

import os
import re
import sys

from standup_client.api.access import BoardConfig, Grant, RefusedCode
from standup_client.api.board import Board
from standup_client.api.records import read
from standup_client.base import config
from standup_client.base.errors import Failure, Refused, SignedOut
from standup_client.base.system import open_link
from standup_client.commands.running import Parser, show, warn
from standup_client.wiring.launcher import link_launcher

# A code is spent even if its answer is missed, and the board may have to wait for GitHub.
TIMEOUT = 20


def login(parser: Parser) -> int:
    parser.add_argument("--url", help="the board's address; default: the saved one")
    parser.add_argument("--code", help='from "standup invite" or the page; default: ask GitHub')
    args = parser.parse()
    settings = config.load()
    # An address copied from the browser may end in a view or a sign-in link's code.
    url = re.split(r"[?#]", (args.url or settings.url).strip())[0].rstrip("/")
    if not url:
        parser.error("--url is required")
    if " " in url or not url.isprintable():
        parser.error("--url holds a space or a control character")
    with Board(url) as board:
        if args.code is None:
            answer = _ask_github(board, settings.machine)
        else:
            answer = _redeem(board, args.code, settings.machine)
    token, owner = answer.token, answer.owner or answer.email
    if not re.fullmatch(r"[\w.-]+", token, re.ASCII):
        raise Failure(f"{url} does not answer as a board does; check the address")
    replaced = config.load(env={})
    config.save(url, token)
    if replaced.is_complete:
        _revoke(replaced)
    for note in link_launcher():
        warn(note)
    _mind_the_environment("overrides this login")
    text = f'logged in to {url} as {owner}; now run "standup init" in a repo, or with --global'
    show(args, {"url": url, "owner": owner}, text)
    return 0


def logout(parser: Parser) -> int:
    args = parser.parse()
    saved = config.load(env={})
    _mind_the_environment("still applies")
    if not saved.token:
        show(args, {"revoked": False}, "this machine has no saved login")
        return 0
    revoked = _revoke(saved)
    config.save(None, None)
    show(args, {"revoked": revoked}, f"logged out of {saved.url}")
    return 0


def _redeem(board: Board, code: str, machine: str) -> Grant:
    redemption = {"code": code.rpartition("#")[2], "machine": machine}
    try:
        return read(Grant, board.call("POST", "/auth/code", redemption, TIMEOUT))
    except Refused as refusal:
        if refusal.status != 401:
            raise
        remedy = read(RefusedCode, refusal.answer).remedy
        raise Failure(
            f"{refusal}; get a new code under Settings on the board's page, "
            f"or ask its host to run: {remedy}"
        ) from None


def _ask_github(board: Board, machine: str) -> Grant:
    from standup_client.api.device_flow import DeviceFlow

    offered = read(BoardConfig, board.call("GET", "/config"))
    if not offered.github_client_id:
        raise Failure(
            f"the board at {board.url} has no GitHub sign-in; "
            "pass --code, with a code from its page or from its host"
        )
    flow = DeviceFlow(offered.github_url, offered.github_client_id)
    challenge = flow.start()
    warn(f"open {challenge.page} and enter the code {challenge.user_code}")
    if sys.stderr.isatty():
        open_link(challenge.page)
    offer = {"github_token": flow.wait(challenge), "machine": machine}
    board.close()  # After so long, a router may have dropped the connection without a word.
    return read(Grant, board.call("POST", "/auth/exchange", offer, TIMEOUT))


def _revoke(saved: config.Config) -> bool:
    try:
        with Board(saved.url, saved.token) as board:
            board.call("DELETE", "/auth/tokens/current")
    except SignedOut:
        pass  # The board refuses it already.
    except Failure:
        warn(
            f"{saved.url} did not confirm that this machine's old token is revoked; "
            "revoke it on the board's page"
        )
        return False
    return True


def _mind_the_environment(effect: str) -> None:
    for name in ("STANDUP_URL", "STANDUP_TOKEN"):
        if os.environ.get(name):
            warn(f"{name} is set in the environment, and {effect}")

"""login and logout."""

from __future__ import annotations

import os

from standup_client import config
from standup_client.api import Board
from standup_client.commands.running import Parser, show, warn
from standup_client.errors import Failure, Refused
from standup_client.shapes import Fields
from standup_client.text import plain
from standup_client.wiring.launcher import link_launcher


def login(parser: Parser) -> int:
    parser.add_argument("--url", help="the board's address; default: the saved one")
    parser.add_argument("--code", required=True, help='from "standup invite" or the page')
    args = parser.parse()
    settings = config.load()
    url = (args.url or settings.url).strip().rstrip("/")
    if not url:
        parser.error("--url is required")
    with Board(url) as board:
        try:
            redemption = {"code": args.code, "machine": settings.machine}
            answer = Fields(board.call("POST", "/auth/code", redemption))
        except Refused as refusal:
            raise Failure(f'{refusal}; get a new code with "standup invite"') from None
    token, owner = answer.text("token"), plain(answer.text("owner"))
    if not token.isprintable() or not token:
        raise Failure(f"{url} does not answer as a board does")
    config.save(url, token)
    for note in link_launcher():
        warn(note)
    if os.environ.get("STANDUP_URL") or os.environ.get("STANDUP_TOKEN"):
        warn("STANDUP_URL or STANDUP_TOKEN is set in the environment, and overrides this login")
    text = f'logged in to {url} as {owner}; now run "standup init" in a repo, or with --global'
    show(args, {"url": url, "owner": owner}, text)
    return 0


def logout(parser: Parser) -> int:
    args = parser.parse()
    saved = config.load(env={})
    if not saved.token:
        show(args, {"revoked": False}, "this machine has no saved login")
        return 0
    try:
        with Board(saved.url, saved.token) as board:
            board.call("DELETE", "/auth/tokens/current")
        revoked = True
    except Failure:
        warn("the board did not confirm that the token is revoked; check the list on its page")
        revoked = False
    config.save(None, None)
    show(args, {"revoked": revoked}, f"logged out of {saved.url}")
    return 0

"""doctor."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from standup_client import config
from standup_client.agents import ADAPTERS
from standup_client.agents.adapter import Scope
from standup_client.api import Board
from standup_client.commands.running import Parser, show
from standup_client.errors import Away, Failure
from standup_client.git.checkout import find_checkout
from standup_client.relay import control
from standup_client.shapes import Fields
from standup_client.text import plain
from standup_client.wiring.hooks import wired_commands
from standup_client.wiring.jsonfile import JsonFile


class Check(NamedTuple):
    name: str
    ok: bool
    detail: str


def doctor(parser: Parser) -> int:
    args = parser.parse()
    commands: list[str] = []
    checks = [*_check_login(), *_check_wiring(commands), _check_path(), _check_relay()]
    if commands and checks[0].ok:
        checks += map(_check_hook, dict.fromkeys(commands))
    lines = [f"{'ok  ' if c.ok else 'FAIL'} {c.name:<14}{plain(c.detail)}" for c in checks]
    healthy = all(check.ok for check in checks)
    show(args, {"ok": healthy, "checks": [check._asdict() for check in checks]}, "\n".join(lines))
    return 0 if healthy else 1


def _check_login() -> Iterator[Check]:
    step = "configuration"
    try:
        settings = config.require()
        with Board(settings.url, settings.token) as board:
            yield Check(step, True, f"{settings.url}, sharing at the level {settings.share}")
            step = "board"
            if board.call("GET", "/healthz").get("status") != "ok":
                raise Away(f"{settings.url} does not answer as a board does")
            yield Check(step, True, "healthy")
            step = "token"
            yield Check(step, True, f"owner {board.call('GET', '/auth/me').get('owner')}")
    except Away as failure:
        problem = str(failure).removesuffix('; run "standup doctor"')
        yield Check(step, False, f'{problem}; start it with "standup serve", or check the address')
    except Failure as failure:
        yield Check(step, False, str(failure))


def _check_wiring(commands: list[str]) -> Iterator[Check]:
    """Adds one wired command of each file to `commands`."""
    checkout = find_checkout(".")
    roots = [checkout.root, checkout.main_root] if checkout else [os.getcwd()]
    places = {
        adapter.settings_file(scope, Path(root)): (adapter, scope)
        for adapter in ADAPTERS.values()
        for scope in Scope
        for root in roots
    }
    for path, (adapter, scope) in places.items():
        try:
            file = JsonFile(path)
        except Failure as failure:
            yield Check("wiring", False, str(failure))
            continue
        wired = wired_commands(file)
        commands += list(wired.values())[:1]
        if file.data.get("disableAllHooks") is True:
            yield Check("wiring", False, f'{path} turns all hooks off; remove "disableAllHooks"')
        elif wired and (missing := adapter.hooks.keys() - wired.keys()):
            flag = "" if scope is Scope.LOCAL else f" --{scope.value}"
            remedy = f'run "standup init{flag} --agent {adapter.name}"'
            yield Check("wiring", False, f"{path} lacks {', '.join(sorted(missing))}; {remedy}")
        elif wired:
            yield Check("wiring", True, f"{adapter.title}, in {path}")
    if not commands:
        yield Check("wiring", False, 'no hooks here; run "standup init", or add --global')


def _check_path() -> Check:
    found = shutil.which("standup")
    remedy = "agents cannot run standup; add its folder, such as ~/.local/bin, to PATH"
    return Check("command", found is not None, found or remedy)


def _check_relay() -> Check:
    relay = control.ask("status")
    if problem := relay.text("problem"):
        return Check("relay", False, f"{problem.partition('; run')[0]}; see {relay.text('log')}")
    detail = f"process {relay.number('pid')}" if relay else "not running; a hook starts it"
    return Check("relay", True, detail)


def _check_hook(command: str) -> Check:
    """Runs it as an agent would, with a payload that the relay only echoes."""
    probe = json.dumps({"standup_doctor": os.urandom(4).hex()}).encode()
    for _ in range(2):  # The first run may have to start the relay.
        began = time.monotonic()
        answer = subprocess.run(["/bin/sh", "-c", command], input=probe, capture_output=True).stdout
    if Fields.parse(answer).raw == Fields.parse(probe).raw:
        return Check(
            "hook", True, f"reached the relay in {(time.monotonic() - began) * 1000:.0f} ms"
        )
    remedy = f'run "standup init" again, and check that {config.state_folder()} is writable'
    return Check("hook", False, f"the wired command did not reach the relay; {remedy}")

"""Running a verb: its arguments, its output and its failures."""

from __future__ import annotations

import argparse
import contextlib
import io
import json
import os
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import NoReturn

from standup_client import __version__
from standup_client.agents import shells
from standup_client.base.errors import SEE_DOCTOR, Failure, SignedOut, Unconfirmed
from standup_client.base.text import plain
from standup_client.commands.verbs import VERBS


class _Help(argparse.HelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, width=88)  # Asking for the terminal's width imports `shutil`.


class Parser(argparse.ArgumentParser):
    def __init__(self, verb: str, arguments: list[str]) -> None:
        super().__init__(f"standup {verb}", description=VERBS[verb][1], formatter_class=_Help)
        self._arguments = arguments
        self.add_argument("--json", action="store_true", help="print JSON")

    def parse(self) -> argparse.Namespace:
        return self.parse_args(self._arguments)

    def error(self, message: str) -> NoReturn:
        warn(f'{message}; see "{self.prog} --help"')
        sys.exit(2)


def run(verb: str, arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        exit_code = _dispatch(verb, arguments)
        sys.stdout.flush()
    except Failure as failure:
        warn(str(failure))
        return failure.exit_code
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # The reader has had enough. Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        warn(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        return 1
    return exit_code


def show(args: argparse.Namespace, data: object, text: str) -> None:
    if args.json:
        print(json.dumps(data))
    elif text:
        print(text)


def warn(message: str) -> None:
    if shells.is_sandboxed():
        remedy = f"the agent's sandbox has no network, so {shells.sandbox_remedy()}"
        message = message.replace(SEE_DOCTOR, remedy)
    print(f"standup: {plain(message)}", file=sys.stderr)


@contextlib.contextmanager
def harmlessly(consequence: str = "") -> Iterator[None]:
    """Keeps a board that is away or unconfigured from failing a verb that hooks and agents run.

    A refused token still fails it, because nothing will work until someone logs in again.
    """
    try:
        yield
    except Unconfirmed as failure:
        message = f"{consequence}: {failure}" if consequence else str(failure)
        if isinstance(failure, SignedOut):
            raise SignedOut(message) from None
        warn(message)


def _dispatch(verb: str, arguments: list[str]) -> int:
    if verb in VERBS:
        shells.adopt_own_settings()
        module = import_module(f"standup_client.commands.{VERBS[verb][0]}")
        command = getattr(module, verb, None) or getattr(module, f"{verb}_")
        return int(command(Parser(verb, arguments)))
    if verb == "--version":
        print(f"standup {__version__}")
    elif verb in ("--help", "-h", "help"):
        print("usage: standup VERB [--help]\n")
        print("\n".join(f"  {name:<12}{summary}" for name, (_, summary) in VERBS.items()))
    else:
        warn(f'there is no verb "{verb}"; see "standup --help"')
        return 2
    return 0

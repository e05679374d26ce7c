"""`runner.env`: the only source of the commands that a runner runs."""

from __future__ import annotations

import os
import shlex
import shutil
from typing import NamedTuple

from standup_client.base import envfile
from standup_client.base.config import is_on
from standup_client.base.errors import Unconfigured
from standup_client.git.run import REDIRECTS, try_git
from standup_client.runner.home import Home

MAX_CONCURRENCY = 64
MAX_TIMEOUT = 7 * 86400


class Vendor(NamedTuple):
    """What the settings need to know of the agent. Its driver supplies this."""

    product: str
    command: str
    # What pays for it when there is no API key, in words.
    login: str
    # Of the environment variables that it reads.
    variable_prefix: str
    key_variable: str


class Settings(NamedTuple):
    vendor: Vendor
    concurrency: int
    timeout: int
    base_branch: str
    agent: list[str]
    allowed_tools: str
    verify: str
    push: bool
    # The vendor's own variables, which only agents get.
    account: dict[str, str]

    @property
    def mode(self) -> str:
        return "an API key" if self.vendor.key_variable in self.account else self.vendor.login

    def environment(self) -> dict[str, str]:
        """Give the variables that agents and the check inherit from the runner."""
        # A key in the shell must not be billed in place of the login that the user expects.
        dropped = (*REDIRECTS, self.vendor.key_variable)
        return {name: value for name, value in os.environ.items() if name not in dropped}


def load(home: Home, vendor: Vendor) -> Settings:
    path = home.settings
    if not path.exists():  # As after "git clean -x". The defaults would let merges land untested.
        raise Unconfigured(f'{path} is missing; run "standup runner init", and fill it in again')
    if try_git(home.root, "ls-files", "--", str(path)):
        raise Unconfigured(
            f"{path} is in git, so whoever commits could choose what runs here; "
            'remove it with "git rm --cached"'
        )
    values = {name: value for name, value in envfile.read(str(path)).items() if value}
    try:
        settings = Settings(
            vendor=vendor,
            concurrency=_number(values, "RUNNER_CONCURRENCY", 4, MAX_CONCURRENCY),
            timeout=_number(values, "RUNNER_TIMEOUT", 3600, MAX_TIMEOUT),
            base_branch=values.pop("RUNNER_BASE_BRANCH", "").removeprefix("origin/"),
            agent=_command(home, values.pop("RUNNER_AGENT", vendor.command), vendor),
            allowed_tools=values.pop("RUNNER_ALLOWED_TOOLS", ""),
            verify=values.pop("RUNNER_VERIFY", ""),
            push=_switch(values, "RUNNER_PUSH"),
            account=values,
        )
    except ValueError as error:
        raise Unconfigured(f"{path}: {error}") from None
    # A misspelt RUNNER_VERIFY would let merges land untested.
    if unknown := [name for name in values if not name.startswith(vendor.variable_prefix)]:
        raise Unconfigured(f"{path}: there is no setting {unknown[0]}")
    return settings


def _number(values: dict[str, str], name: str, default: int, most: int) -> int:
    text = values.pop(name, str(default))
    if not (text.isdecimal() and 1 <= int(text) <= most):
        raise ValueError(f"{name} must be a whole number from 1 to {most}")
    return int(text)


def _switch(values: dict[str, str], name: str) -> bool:
    text = values.pop(name, "0")
    if not is_on(text) and text.lower() not in ("0", "false", "no", "off"):
        raise ValueError(f"{name} must be 0 or 1")
    return is_on(text)


def _command(home: Home, line: str, vendor: Vendor) -> list[str]:
    """The program is found here, so that no file in a worker's worktree can stand in for it."""
    try:
        name, *arguments = shlex.split(line)
    except ValueError:
        raise ValueError("RUNNER_AGENT must be a command, with paired quotes") from None
    program = shutil.which(
        os.path.join(home.root, os.path.expanduser(name)) if "/" in name else name
    )
    if program is None:
        raise ValueError(
            f"cannot find {name}; install {vendor.product}, or set RUNNER_AGENT to its path"
        )
    return [os.path.abspath(program), *arguments]

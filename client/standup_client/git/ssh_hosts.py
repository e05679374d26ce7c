"""The real host behind a `Host` alias in ssh's configuration."""

from __future__ import annotations

import os
import re
import subprocess

SYSTEM_CONFIG = "/etc/ssh/ssh_config"
TIMEOUT = 2.0


class UnknownHost(Exception):
    """ssh's configuration may give the host another name, and ssh could not say which."""


def real_host(alias: str, ssh_command: str = "") -> str:
    """The name by which others would know this host. `ssh_command` is git's `core.sshCommand`."""
    for config in _configs(alias, ssh_command):
        if _may_rename(config, alias):
            host = _ask_ssh(config, alias)
            if host != alias.lower():
                return alias if _is_only_a_route(alias, host) else host
    return alias


def _configs(alias: str, ssh_command: str) -> list[str]:
    chosen = re.search(r"""\s-F\s*(?:"([^"]+)"|'([^']+)'|(\S+))""", ssh_command)
    if chosen:
        return [os.path.expanduser(os.path.expandvars(chosen[chosen.lastindex or 0]))]
    own = os.path.expanduser("~/.ssh/config")
    # The system's file has an Include on most machines, so reading it always costs a process.
    return [own] if "." in alias else [own, SYSTEM_CONFIG]


def _may_rename(config: str, alias: str) -> bool:
    """Whether the file could give this host a `HostName`. If not, ssh need not be started."""
    try:
        with open(config, encoding="utf-8", errors="replace") as file:
            lines = file.read().lower().splitlines()
    except OSError:
        return False
    applies = True
    for line in lines:
        keyword, *values = re.split(r'[\s="]+', line.strip())
        if keyword == "host":
            applies = any(_matches(pattern, alias.lower()) for pattern in values)
        elif keyword == "match":
            applies = True
        elif applies and keyword in ("hostname", "include"):
            return True
    return False


def _matches(pattern: str, host: str) -> bool:
    if "*" not in pattern and "?" not in pattern:
        return pattern == host
    from fnmatch import fnmatchcase

    return fnmatchcase(host, pattern)


def _ask_ssh(config: str, alias: str) -> str:
    """`ssh -G` prints the settings for a host, and connects to nothing."""
    try:
        result = subprocess.run(
            ["ssh", "-G", "-F", config, "-o", "CanonicalizeHostname=no", "--", alias],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=TIMEOUT,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired):
        raise UnknownHost from None
    found = re.search(r"(?m)^hostname (\S+)", os.fsdecode(result.stdout))
    if found is None:
        raise UnknownHost
    return found[1].lower()


def _is_only_a_route(alias: str, host: str) -> bool:
    """Whether a public name is sent to an address, a tunnel or its own `ssh.` subdomain."""
    is_address = re.fullmatch(r"[\d.]+|.*:.*|[^.]+", host) is not None
    return "." in alias and (is_address or host.endswith(f".{alias.lower()}"))

"""One identity for every way of spelling a remote."""

from __future__ import annotations

import re
from urllib.parse import unquote

# The last choice of user is for a password with a slash that nobody escaped.
_URL = r"[A-Za-z][\w+.-]*://(?:[^/]*@||.*@)(\[[^/\]]+\]|[^/:]+)(?::\d*)?/(.+)"
_SCP = r"(?:[^/]*@)?(\[[^/\]]+\]|[^/:]+):(?!//)(.+)"
# Their SSH hosts, and the aliases by which people keep two accounts apart: `github.com-work`.
_FORGE = r"(?:ssh\.|altssh\.|www\.)?(github\.com|gitlab\.com|bitbucket\.org|dev\.azure\.com)"
_FORGE_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "dev.azure.com")


def identity_of(remote: str, real_host: str | None = None) -> str | None:
    """`github.com/acme/api`, with no credentials. None for a remote that is a local path.

    `real_host` stands in for the host that the remote names.
    """
    match = _parse(remote)
    if match is None:
        return None
    host = (real_host or match[1]).lower()
    if host.count(".") > 1 or "-" in host or "_" in host:
        forge = re.fullmatch(_FORGE + r"(?:[-_]\w+)?", host)
        host = forge[1] if forge else host
    path = unquote(match[2].partition("?")[0].partition("#")[0]).lower()
    parts = [part for part in path.rstrip("/").removesuffix(".git").split("/") if part]
    if host == "dev.azure.com":
        parts = [part for part in parts if part not in ("v3", "_git")]
    return "/".join([host, *parts])


def is_forge(identity: str | None) -> bool:
    return identity is not None and identity.partition("/")[0] in _FORGE_HOSTS


def ssh_host_of(remote: str) -> str | None:
    """The host that git would give to ssh, if it reaches this remote by ssh."""
    match = _parse(remote)
    scheme, has_scheme, _ = remote.partition("://")
    if match is None or (has_scheme and "ssh" not in scheme):
        return None
    return match[1]


def _parse(remote: str) -> re.Match[str] | None:
    """The host and the path."""
    remote = re.sub(r"\A[\w+.-]+::", "", remote)  # The name of a helper, such as gcrypt.
    if remote.startswith("file:"):
        return None
    return re.fullmatch(_URL, remote) or re.fullmatch(_SCP, remote)

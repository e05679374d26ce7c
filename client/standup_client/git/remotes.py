"""One identity for every way of spelling a remote."""

from __future__ import annotations

import re
from urllib.parse import unquote

# The last choice of user is for a password with a slash that nobody escaped.
_URL = r"[A-Za-z][\w+.-]*://(?:[^/]*@||.*@)(\[[^/\]]+\]|[^/:]+)(?::\d*)?/(.+)"
_SCP = r"(?:[^/]*@)?(\[[^/\]]+\]|[^/:]+):(?!//)(.+)"
# Their SSH hosts, and the aliases by which people keep two accounts apart: `github.com-work`.
_FORGE = r"(?:ssh\.|altssh\.|www\.)?(github\.com|gitlab\.com|bitbucket\.org|dev\.azure\.com)"


def identity_of(remote: str) -> str | None:
    """`github.com/acme/api`, with no credentials. None for a remote that is a local path."""
    remote = re.sub(r"\A[\w+.-]+::", "", remote)  # The name of a helper, such as gcrypt.
    match = re.fullmatch(_URL, remote) or re.fullmatch(_SCP, remote)
    if match is None or remote.startswith("file:"):
        return None
    host = match[1].lower()
    if host.count(".") > 1 or "-" in host or "_" in host:
        forge = re.fullmatch(_FORGE + r"(?:[-_]\w+)?", host)
        host = forge[1] if forge else host
    path = unquote(match[2].partition("?")[0].partition("#")[0]).lower()
    parts = [part for part in path.rstrip("/").removesuffix(".git").split("/") if part]
    if host == "dev.azure.com":
        parts = [part for part in parts if part not in ("v3", "_git")]
    return "/".join([host, *parts])

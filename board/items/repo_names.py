"""The repo that someone means by a short name, a clone URL or an identity."""

import re
from collections.abc import Collection
from urllib.parse import unquote

from board.presence.identities import FORGES, is_local, is_qualified

_URL = re.compile(r"[A-Za-z][\w+.-]*://(?:.*@)?(\[[^/\]]+\]|[^/:]+)(?::\d*)?/(.+)")
_SCP = re.compile(r"(?:[^/]*@)?([^/:\[]+):(.+)")
_BARE = re.compile(r"([^/]+\.[^/]+)/(.+)")


def spelled_as_identity(typed: str) -> str:
    """A clone URL or a page's address as the client would spell it, with no credentials."""
    if typed.startswith("file://"):
        return "file:" + typed.removeprefix("file://").rstrip("/")
    if is_local(typed) or typed.startswith("file:"):
        return typed
    match = _URL.fullmatch(typed) or _SCP.fullmatch(typed) or _BARE.fullmatch(typed)
    if match is None:
        return typed
    host = match[1].lower()
    for forge in FORGES:
        if re.fullmatch(rf"(?:ssh\.|altssh\.|www\.)?{re.escape(forge)}(?:[-_]\w+)?", host):
            host = forge
    # GitLab's pages follow a repo's path with "/-/".
    path = unquote(re.split(r"[?#]|/-/", match[2])[0]).lower()
    parts = [part for part in path.split("/") if part]
    if host in ("github.com", "bitbucket.org"):
        parts = parts[:2]
    elif host == "dev.azure.com":
        parts = [part for part in parts if part not in ("v3", "_git")]
    return "/".join([host, *parts]).removesuffix(".git")


def matches(repo: str, known: Collection[str]) -> list[str]:
    """The known identities that `repo` is, or that end in it, as `api` and `acme/api` do."""
    if repo in known:
        return [repo]
    if is_qualified(repo):
        return sorted(identity for identity in known if identity.lower() == repo.lower())
    ending = "/" + _bare(repo).lstrip("/")
    return sorted(identity for identity in known if _bare(identity).endswith(ending))


def _bare(repo: str) -> str:
    return repo.lower().rstrip("/").removesuffix(".git").rstrip("/").removesuffix("/.bare")

"""What a repo's identity says about it.

An identity is a remote's host and path (`github.com/acme/api`), a remote on disk
(`file:/srv/api.git`), or the machine and folder of a repo with no remote (`desk:/home/api/.git`).
"""

import re
import zlib

from board.presence.model import name_of

FORGES = frozenset({"github.com", "gitlab.com", "bitbucket.org", "dev.azure.com"})

_LOCAL = re.compile(r"(?!file:)[^/:@.]+:/(?!/)")


def is_local(repo_id: str) -> bool:
    """Whether it names a repo that has no remote."""
    return _LOCAL.match(repo_id) is not None


def is_qualified(repo: str) -> bool:
    """Whether it starts with a host that means the same to everyone, unlike `api` or `work/api`."""
    host, has_path, _ = repo.partition("/")
    return bool(has_path) and ("." in host or ":" in host)


def could_be_renamed(old: str, new: str) -> bool:
    """A rename keeps a repo's owner, and a transfer or a move to another host keeps its name."""
    return name_of(old) == name_of(new) or old.rpartition("/")[0] == new.rpartition("/")[0]


def could_be_one_repo(a: str, b: str) -> bool:
    """Whether they could be one repo by two routes, such as an IP address, an alias or a mirror."""
    (host_a, path_a), (host_b, path_b) = _split(a), _split(b)
    if host_a in FORGES and host_b in FORGES:
        return False
    if is_local(a) and is_local(b):
        return False
    return path_a.endswith(path_b) or path_b.endswith(path_a)


def digest(repo_id: str) -> str:
    """The form in which a clone names its other remotes."""
    return f"{zlib.crc32(repo_id.encode()):08x}"


def _split(repo_id: str) -> tuple[str, str]:
    host, _, path = repo_id.lower().partition("/")
    return host, "/" + path.removesuffix(".git").rstrip("/")

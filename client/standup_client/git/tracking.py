"""Whether a folder is part of the repo around it, or only lies inside its worktree."""

from __future__ import annotations

import os
from functools import lru_cache

from standup_client.base.files import modified_at
from standup_client.git.run import try_git

# In the index, the two bytes before a path end with its length, in this many bits.
_LENGTH_MASK = 0xFFF


def holds_home(root: str) -> bool:
    """Whether a worktree is HOME or above it. Such a repo holds dotfiles, and is no project."""
    home = os.path.realpath(os.path.expanduser("~"))
    return os.path.join(home, "").startswith(os.path.join(root, ""))


def covers(root: str, git_dir: str, folder: str) -> bool:
    """Whether the repo tracks something in the folder, or it is a new one in a tracked folder."""
    relative = folder.removeprefix(root).lstrip("/")
    if relative.partition("/")[0] in ("", ".git"):
        return True
    if relative.startswith(".") and not holds_home(root):
        return True  # A project's tools keep their settings in such folders, tracked or not.
    index = os.path.join(git_dir, "index")
    return _covers(root, index, relative, modified_at(index))


@lru_cache(maxsize=1024)
def _covers(root: str, index: str, relative: str, index_version: int) -> bool:
    """`index_version` only makes the cache forget an answer when the index changes."""
    if _tracks(root, index, relative):
        return True
    top, is_nested, _ = relative.partition("/")
    if holds_home(root) or not is_nested or not _tracks(root, index, top):
        return False
    # check-ignore refuses literal pathspecs, and "./" keeps a leading colon from being magic.
    literal = {"GIT_LITERAL_PATHSPECS": "0"}
    return not try_git(root, "check-ignore", "--", f"./{relative}/", env=literal)


def _tracks(root: str, index: str, relative: str) -> bool:
    # Only git can say no: the index may be split, compressed or sparse, or differ in case.
    return _is_in_index(index, relative) or bool(try_git(root, "ls-files", "--", relative))


def _is_in_index(index: str, relative: str) -> bool:
    """Looks for a path that starts with this folder, without parsing the whole index."""
    import mmap

    prefix = os.fsencode(f"{relative}/")
    try:
        with open(index, "rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (OSError, ValueError):
        return False
    with data:
        start = data.find(prefix)
        while start != -1:
            stated_length = int.from_bytes(data[start - 2 : start], "big") & _LENGTH_MASK
            if stated_length == data.find(b"\0", start) - start:
                return True
            start = data.find(prefix, start + 1)
    return False

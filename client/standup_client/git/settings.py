"""standup's own settings in git's configuration, such as `standup.share`."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import NamedTuple

from standup_client.base.files import cached_until_changed, version_of
from standup_client.git.checkout import Checkout, enclosing_checkout
from standup_client.git.run import git

# Where git's own builds and those of Homebrew keep the machine's configuration.
_SYSTEM_FILES = ("/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig")
_MAX_INCLUDES = 100


class _Outline(NamedTuple):
    has_our_section: bool
    includes: list[str]


def standup_setting(folder: str, name: str) -> str:
    """The setting's value in this folder, or an empty string.

    This is asked before everything that is sent. So git is run only if one of its files has a
    section of ours, and again only once one of them has changed.
    """
    checkout = enclosing_checkout(folder) if folder else None
    files = _files(checkout)
    if not any(_outline(path).has_our_section for path in files):
        return ""
    if checkout:
        files.append(os.path.join(checkout.git_dir, "HEAD"))  # An include may depend on the branch.
    versions = tuple(map(version_of, files))
    return _ask_git(checkout.root if checkout else "/", name, versions)


@lru_cache(maxsize=1024)
def _ask_git(root: str, name: str, versions: object) -> str:
    """Raises if git cannot tell, which must not be taken for "not set"."""
    return git(root, "config", "--default", "", "--get", f"standup.{name}")


def _files(checkout: Checkout | None) -> list[str]:
    """Every file that git might read, whether or not the condition of its include holds."""
    home = os.path.expanduser("~")
    xdg_folder = os.environ.get("XDG_CONFIG_HOME") or f"{home}/.config"
    files = [*_SYSTEM_FILES, f"{xdg_folder}/git/config", f"{home}/.gitconfig"]
    files += filter(None, map(os.environ.get, ("GIT_CONFIG_SYSTEM", "GIT_CONFIG_GLOBAL")))
    if checkout:
        files += [f"{checkout.common_dir}/config", f"{checkout.git_dir}/config.worktree"]
    for path in files:
        if len(files) < _MAX_INCLUDES:
            files += [included for included in _outline(path).includes if included not in files]
    return files


@cached_until_changed
def _outline(path: str) -> _Outline:
    try:
        with open(path, "rb") as file:
            text = os.fsdecode(file.read())
    except OSError:
        return _Outline(False, [])
    includes = []
    if "[include" in text.lower():
        for quoted, bare in re.findall(r'(?im)\bpath\s*=\s*(?:"([^"]*)"|([^#;\r\n]+))', text):
            included = os.path.expanduser(quoted or bare.strip())
            includes.append(os.path.join(os.path.dirname(path), included))
    return _Outline("[standup" in text.lower(), includes)

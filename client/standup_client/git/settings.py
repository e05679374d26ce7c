"""standup's own settings in git's configuration, such as `standup.share`."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from standup_client.base.files import cached_until_changed, version_of
from standup_client.git.checkout import Checkout, enclosing_checkout
from standup_client.git.remotes import identity_of
from standup_client.git.run import GitFailure, git
from standup_client.git.tracking import covers, holds_home

# Where git's own builds and those of Homebrew keep the machine's configuration.
_SYSTEM_FILES = ("/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig")
_MAX_INCLUDES = 100


class _Outline(NamedTuple):
    may_have_our_section: bool
    includes: list[str]
    # Some remote may be a folder on this machine.
    names_a_folder: bool = False


def standup_settings(folder: str, name: str) -> list[str]:
    """The setting's value in this folder's repo, and in each repo whose content it may hold.

    Those are the repos that it lies inside, and the one on this machine that it is a clone of. A
    value that is not set is an empty string. Raises `GitFailure` if one cannot be read.

    This is asked before everything that is sent. So git is run only if one of its files has
    something to tell, and again only once one of them has changed.
    """
    repos = _repos_around(folder) if folder else []
    if not repos:
        return [_setting(None, _files(None), name)]
    values = []
    for repo in repos:  # It grows as relatives are found.
        files = _files(repo)
        values.append(_setting(repo, files, name))
        for related in _related_folders(repo, files):
            repos += [other for other in _repos_around(related) if other not in repos]
    return values


def _setting(repo: Checkout | None, files: list[str], name: str) -> str:
    if not any(_outline(path).may_have_our_section for path in files):
        return ""
    return _ask_for_setting(repo, name, _versions(repo, files))


def _related_folders(repo: Checkout, files: list[str]) -> list[str]:
    """Where the repo of a linked worktree is kept, and the folder that it was cloned from."""
    folders = [repo.common_dir] if repo.git_dir != repo.common_dir else []
    if any(_outline(path).names_a_folder for path in files):
        url = _ask_for_remote(repo, _versions(repo, files))
        if url and identity_of(url) is None:
            path = unquote(url.removeprefix("file://")) if url.startswith("file://") else url
            source = os.path.join(repo.main_root, os.path.expanduser(path))
            folders.append(source if os.path.exists(source) else f"{source}.git")
    return folders


def _repos_around(path: str) -> list[Checkout]:
    """The repo that a folder is in, or is the git folder of, and then those further out."""
    folder = start = os.path.realpath(path)
    repos = []
    if os.path.basename(start) == ".git":
        folder = start = os.path.dirname(start)
    elif os.path.isfile(f"{start}/HEAD") and os.path.isdir(f"{start}/objects"):
        repos.append(Checkout(start, start, start))
    while True:
        if repo := _repo_at(folder, start):
            repos.append(repo)
        if folder == os.path.dirname(folder):
            return repos
        folder = os.path.dirname(folder)


def _repo_at(folder: str, start: str) -> Checkout | None:
    """The worktree whose root is this folder, if it counts for `start`, which lies inside it."""
    marker = os.path.join(folder, ".git")
    if not os.path.lexists(marker):
        return None
    repo: Checkout | None = Checkout(folder, marker, marker)
    if not os.path.isfile(f"{marker}/HEAD"):
        repo = enclosing_checkout(folder)  # A linked worktree or a submodule has a pointer.
    if repo and repo.root == folder:
        return repo if not holds_home(folder) or _dotfiles_count(repo, start) else None
    # An empty `.git` folder is no repo. A closed one, or a pointer to nowhere, hides one.
    if os.path.isdir(marker) and os.access(marker, os.X_OK):
        return None
    raise GitFailure(f"{marker} leads to no repo that this user can open")


def _dotfiles_count(repo: Checkout, folder: str) -> bool:
    """A repo at HOME counts only for what it tracks. Asking that may run git, so it comes last."""
    has_setting = any(_outline(path).may_have_our_section for path in _files(repo))
    return has_setting and covers(repo.root, repo.git_dir, folder)


def _versions(repo: Checkout | None, files: list[str]) -> object:
    heads = [f"{repo.git_dir}/HEAD"] if repo else []  # An include may depend on the branch.
    return tuple(map(version_of, files + heads))


@lru_cache(maxsize=1024)
def _ask_for_setting(repo: Checkout | None, name: str, versions: object) -> str:
    """Raises if git cannot tell, which must not be taken for "not set"."""
    question = ("config", "--default", "", "--get", f"standup.{name}")
    if repo is None:
        return git("/", *question)
    # `git config` passes over a repo that git cannot open, where `rev-parse` fails.
    _git_in(repo, "rev-parse", "--git-dir")
    return _git_in(repo, *question)


@lru_cache(maxsize=1024)
def _ask_for_remote(repo: Checkout, versions: object) -> str:
    """The URL of the remote that names the repo: `origin`, or else the first."""
    names = _git_in(repo, "remote").splitlines()
    if not names:
        return ""
    return _git_in(
        repo, "ls-remote", "--get-url", "--", "origin" if "origin" in names else names[0]
    )


def _git_in(repo: Checkout, *arguments: str) -> str:
    """Names the repo to git, which would not find one that another user owns.

    git distrusts such a repo because its settings can name programs. These questions run none.
    """
    return git(repo.root, *arguments, env={"GIT_DIR": repo.git_dir})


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
    except (FileNotFoundError, NotADirectoryError):
        return _Outline(False, [])
    except OSError:
        return _Outline(True, [])
    includes = []
    if "[include" in text.lower():
        for quoted, bare in re.findall(r'(?im)\bpath\s*=\s*(?:"([^"]*)"|([^#;\r\n]+))', text):
            included = os.path.expanduser(quoted or bare.strip())
            includes.append(os.path.join(os.path.dirname(path), included))
    # A remote's own URL, or what `insteadOf` puts in its place.
    urls = re.findall(r'(?i)\burl\s*[="][\s"]*([^"\r\n]+)', text)
    names_a_folder = any(url.startswith("file:") or ":" not in url.split("/")[0] for url in urls)
    return _Outline("[standup" in text.lower(), includes, names_a_folder)

"""Files in a worktree that git ignores. No commit holds them, so they may be the only copy."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from standup_client.base.text import count, plain
from standup_client.runner.repo import git

MAX_FILES_NAMED_IN_FOLDER = 10
MAX_LINES = 40

# What tools make again. `build`, `dist` and `vendor` are not here: people write code there too.
_CACHE_NAMES = frozenset(
    {
        *("node_modules", "bower_components", ".pnpm-store", ".eslintcache", ".parcel-cache"),
        *(".next", ".nuxt", ".svelte-kit", ".turbo"),
        *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"),
        *(".venv", ".tox", ".nox", ".coverage"),
        *(".cache", ".gradle", ".dart_tool", ".DS_Store"),
    }
)
_CACHE_SUFFIXES = (".pyc", ".egg-info", ".tsbuildinfo", ".class", ".o")
# A folder of any name that holds one of these is a cache or a Python environment.
_CACHE_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")

# Each file or folder that an ignore rule names, with its files. All are relative to the worktree.
IgnoredFiles = dict[Path, list[Path]]


def find(worktree: str) -> IgnoredFiles:
    """List what git ignores there, apart from caches and dependencies."""
    options = ("--porcelain", "-z", "--no-renames", "-unormal", "--ignored=matching")
    found = {}
    for line in git(worktree, "status", *options).split("\0"):
        if not line.startswith("!! "):
            continue
        path = Path(line.removeprefix("!! "))
        if any(_is_cache(Path(worktree, folder)) for folder in list(path.parents)[:-1]):
            continue
        if files := [file.relative_to(worktree) for file in _files_at(Path(worktree, path))]:
            found[path] = files
    return found


def describe(found: IgnoredFiles) -> str:
    """Name them, one a line. A large folder gets one line, so that it hides nothing else."""
    names: list[str] = []
    for path, files in found.items():
        if len(files) > MAX_FILES_NAMED_IN_FOLDER:
            names.append(f"{path}/ ({count(len(files), 'file')})")
        else:
            names.extend(map(str, files))
    lines = [f"- {plain(name, 200)}" for name in names[:MAX_LINES]]
    if len(names) > MAX_LINES:
        lines.append(f"- and {len(names) - MAX_LINES} more")
    return "\n".join(lines)


def in_the_way(worktree: str, commit: str) -> list[Path]:
    """List the ignored files that a merge of this commit would overwrite."""
    options = ("--name-only", "-z", "--no-renames", "--diff-filter=d")
    names = git(worktree, "diff", *options, f"HEAD...{commit}", "--").split("\0")[:-1]
    incoming = set(map(Path, names))
    incoming_folders = {folder for path in incoming for folder in path.parents}
    return [
        file
        for file in itertools.chain.from_iterable(find(worktree).values())
        if file in incoming_folders or not incoming.isdisjoint([file, *file.parents])
    ]


def move(paths: Iterable[Path], worktree: str, destination: Path) -> None:
    """Move these out of the worktree. One whose name is taken there gets a number after it."""
    for path in paths:
        target = destination / path
        numbers = itertools.count(2)
        while os.path.lexists(target):
            target = destination / f"{path}.{next(numbers)}"
        target.parent.mkdir(parents=True, exist_ok=True)
        Path(worktree, path).rename(target)


def moved_to(destination: Path) -> IgnoredFiles:
    """List what `move` has put there."""
    if not destination.is_dir():
        return {}
    files = [file.relative_to(destination) for file in _files_at(destination)]
    return {file: [file] for file in files}


def _files_at(path: Path) -> Iterator[Path]:
    if _is_cache(path):
        return
    if path.is_symlink() or not path.is_dir():
        yield path
        return
    for child in sorted(path.iterdir()):
        yield from _files_at(child)


def _is_cache(path: Path) -> bool:
    if path.name in _CACHE_NAMES or path.suffix in _CACHE_SUFFIXES:
        return True
    return any(os.path.exists(path / marker) for marker in _CACHE_MARKERS)

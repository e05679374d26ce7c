"""Which kind of git command a shell line holds. It guards against slips, and not against guile."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

from standup_client.git.checkout import branch_of, enclosing_checkout
from standup_client.git.pulls import TRUNKS
from standup_client.git.run import try_git

MAX_COMMAND = 20_000

_HINT = re.compile(r"\b(?:git|gh)\b")
_HERE_DOCUMENT = re.compile(r"<<-?\s*(['\"]?)(\w+)\1([^\n]*)\n.*?\n\s*\2\b", re.DOTALL)
_WRAPPERS = ("env", "command", "sudo", "time", "then", "do", "else", "if", "!", "{")


class Action(NamedTuple):
    kind: str
    folder: str = ""
    # What goes onto the base branch, where the command names it.
    source: str = ""


def actions_of(command: str, cwd: str) -> Iterator[Action]:
    if not _HINT.search(command):
        return
    switched: dict[str, str] = {}
    for program, *words in _simple_commands(command[:MAX_COMMAND]):
        program, folder = os.path.basename(program), cwd
        if program == "cd" and words:
            cwd = os.path.join(cwd, os.path.expanduser(words[-1]))
        elif program == "gh" and words[:2] == ["pr", "merge"]:
            yield Action("merge")
        elif program == "git":
            while words and words[0].startswith("-"):
                option = words.pop(0)
                value = words.pop(0) if option in ("-C", "-c") and words else ""
                folder = os.path.join(folder, value) if option == "-C" else folder
            names = [word for word in words[1:] if not word.startswith("-")]
            if words[:1] in (["checkout"], ["switch"]) and names and "--" not in words:
                switched[folder] = names[0]
            elif words:
                yield from _git(words[0], words[1:], names, folder, switched.get(folder))


def _git(
    verb: str, words: list[str], names: list[str], folder: str, branch: str | None
) -> Iterator[Action]:
    if verb in ("rebase", "reset") or (verb == "stash" and names[:1] not in (["list"], ["show"])):
        yield Action(verb)
    elif verb == "add" and not {"-A", "--all", "."}.isdisjoint(words):
        yield Action("add_all")
    elif verb in ("merge", "push") and {"--abort", "--dry-run"}.isdisjoint(words):
        checkout, bases = enclosing_checkout(folder), _bases(folder)
        branch = branch or (branch_of(checkout) if checkout else None) or ""
        if verb == "push":
            yield from _pushes(words, names[1:], folder, branch, bases)
        elif branch in bases and names and names[-1].removeprefix("origin/") not in bases:
            yield Action("merge", folder, names[-1])


def _pushes(
    words: list[str], refspecs: list[str], folder: str, branch: str, bases: set[str]
) -> Iterator[Action]:
    if "--all" in words or "--mirror" in words:
        yield Action("push")
    for refspec in refspecs or ["HEAD"]:
        source, _, target = refspec.lstrip("+").replace("refs/heads/", "").partition(":")
        source = branch if source == "HEAD" and branch else source
        if (target or source) in bases:
            yield Action("push", folder, "" if source in bases else source)


def _bases(folder: str) -> set[str]:
    default = try_git(folder, "symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD")
    return {*TRUNKS, *filter(None, [default.removeprefix("origin/")])}


def _simple_commands(line: str) -> Iterator[list[str]]:
    line = _HERE_DOCUMENT.sub(r"\3", line).replace("\\\n", " ")
    lexer = shlex.shlex(line, posix=True, punctuation_chars="();&|\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        return
    words: list[str] = []
    for token in [*tokens, ";"]:
        if token and not token.strip("();&|\n"):
            if words:
                yield words
            words = []
        elif ">" in token[:2] or (not words and (token in _WRAPPERS or "=" in token)):
            continue
        else:
            words.append(token)

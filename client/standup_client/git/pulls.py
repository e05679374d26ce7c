"""A branch's pull request, from `gh` if there is one, through a cache that all callers share."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import time
import zlib
from typing import NamedTuple

from standup_client.base.config import state_folder
from standup_client.base.files import write_atomically
from standup_client.base.loose import Fields
from standup_client.base.redact import safe_line

FRESH_FOR = 120
TRUNKS = ("main", "master")


class Merge(NamedTuple):
    head: str
    at: str


class PullRequest(NamedTuple):
    number: int
    title: str
    state: str
    url: str | None
    merge: Merge | None


def pull_request(root: str, repo_id: str, branch: str | None, wait: float) -> PullRequest | None:
    """Waits for `gh` only if the cache is stale, and not at all with a `wait` of 0."""
    if not branch or branch in TRUNKS:
        return None
    key = os.fsencode(f"{repo_id}\0{branch}")
    path = os.path.join(state_folder(), "pulls", f"{zlib.crc32(key):x}-{zlib.adler32(key):x}.json")
    cached = Fields.read(path)
    if wait and abs(time.time() - cached.number("asked_at")) > FRESH_FOR:
        answer = _ask(root, wait)
        # When GitHub is away, the last answer is better than none.
        cached = Fields({**(cached if answer is None else answer).raw, "asked_at": time.time()})
        with contextlib.suppress(OSError):
            os.makedirs(state_folder(), mode=0o700, exist_ok=True)
            write_atomically(path, json.dumps(_kept(cached)).encode(), 0o600)
    return _parsed(cached)


def _ask(root: str, wait: float) -> Fields | None:
    """With no argument, gh takes the current branch: a branch named `12` would mean PR 12."""
    try:
        result = subprocess.run(
            ["gh", "pr", "view", "--json", "number,title,state,url,headRefOid,mergedAt"],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=wait,
            env={**os.environ, "GH_PROMPT_DISABLED": "1", "GH_NO_UPDATE_NOTIFIER": "1"},
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    if result.returncode and b"no pull requests found" not in result.stderr:
        return None
    return Fields.parse(result.stdout)


def _kept(fields: Fields) -> dict[str, object]:
    return {**fields.raw, "title": safe_line(fields.text("title"), 200)}


def _parsed(fields: Fields) -> PullRequest | None:
    if fields.number("number") < 1:
        return None
    url = fields.text("url")
    linkable = url.startswith(("https://", "http://")) and url.isprintable() and " " not in url
    merge = Merge(fields.text("headRefOid"), fields.text("mergedAt"))
    return PullRequest(
        int(fields.number("number")),
        safe_line(fields.text("title"), 200),
        safe_line(fields.text("state"), 20),
        url if linkable and len(url) < 500 else None,
        merge if merge.head.isalnum() and merge.at else None,
    )

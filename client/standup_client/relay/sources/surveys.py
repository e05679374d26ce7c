"""Asking git about one worktree. What a report needs first comes first."""

from __future__ import annotations

import os
import threading
import time

from standup_client.base.files import modified_at
from standup_client.base.redact import summary
from standup_client.base.text import plain
from standup_client.git import changes
from standup_client.git.checkout import Checkout, Place, find_checkout, place_of, worktrees_of
from standup_client.git.pulls import Merge, PullRequest, pull_request
from standup_client.git.run import GitFailure, try_git
from standup_client.relay.core import events
from standup_client.relay.core.effects import Survey
from standup_client.relay.protocol import Worktree
from standup_client.relay.threads import Emit, log

MAX_WORKTREES = 100
GH_WAIT = 10
# A survey that fails counts as this slow, so that the worktree rests before the next.
FAILURE_COST = 6.0

# Listing files is the costly part, and agents need the other cores.
_listing = threading.Semaphore(2)


def survey(order: Survey, emit: Emit) -> None:
    took = FAILURE_COST
    try:
        took = _survey(order, emit)
    except GitFailure as failure:
        log.warning("%s: %s", order.root, failure)
    finally:
        emit(events.SurveyEnded(order.root, took))


def fingerprint(checkout: Checkout | None) -> tuple[int, ...]:
    """Changes with a commit, a checkout or a fetch, and costs a few `stat` calls."""
    if checkout is None:
        return ()
    shared = ("config", "refs/heads", "refs/remotes/origin", "reftable")
    paths = [checkout.git_dir, *(f"{checkout.common_dir}/{name}" for name in shared)]
    return tuple(map(modified_at, paths))


def _survey(order: Survey, emit: Emit) -> float:
    """Returns how long it took to list the files."""
    root = order.root
    if order.was_found_before and not os.path.isdir(root):
        emit(events.WorktreeRemoved(root))
        return 0
    checkout = find_checkout(root)
    before = fingerprint(checkout)
    place = place_of(root)
    emit(events.PlaceFound(root, checkout, place, before))
    if checkout is None or checkout.root != root:
        return 0
    cached_pull = pull_request(root, place.repo_id, place.active_branch, wait=0)
    took = _list_files(root, place, cached_pull, emit)
    subject = summary(try_git(root, "log", "-1", "--no-show-signature", "--format=%s"))
    described = events.BranchDescribed(root, subject, cached_pull, _worktrees(root, place))
    emit(described)
    pull = pull_request(root, place.repo_id, place.active_branch, wait=GH_WAIT)
    if _merge(pull) != _merge(cached_pull):
        _list_files(root, place, pull, emit)
    if pull != cached_pull:
        emit(described._replace(pull_request=pull, worktrees=_worktrees(root, place)))
    return took


def _list_files(root: str, place: Place, pull: PullRequest | None, emit: Emit) -> float:
    with _listing:
        began_at = time.time()
        files = changes.unmerged(root, place.active_branch, _merge(pull))
    emit(events.FilesListed(root, files, began_at))
    return max(time.time() - began_at, 0)


def _merge(pull: PullRequest | None) -> Merge | None:
    return pull.merge if pull else None


def _worktrees(root: str, place: Place) -> list[Worktree]:
    return [
        Worktree(
            plain(path), branch and plain(branch), pull_request(path, place.repo_id, branch, 0)
        )
        for path, branch in worktrees_of(root)[:MAX_WORKTREES]
    ]

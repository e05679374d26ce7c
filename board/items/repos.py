"""The repos that items are in: finding the one that is meant, and moving to a new identity."""

from collections.abc import Collection
from typing import Any, NamedTuple

from board.core import Services
from board.errors import Invalid
from board.items import repo_names, steps
from board.items.guards import FailedGuard, FailedGuards, StepContext, require
from board.items.model import HELD, Item, RepoSettings
from board.items.store import ItemStore
from board.presence.identities import is_qualified


class RepoMove(NamedTuple):
    """Items and switches as they will be, once they have left some identities for another."""

    owner: str
    old_repos: list[str]
    repo: str
    items: list[Item]
    settings: RepoSettings


class RepoResolver:
    """Turns a repo's name or URL, as someone typed it, into its identity."""

    def __init__(self, board: Services, store: ItemStore) -> None:
        self._board = board
        self._store = store

    def resolve(self, owner: str, typed: str) -> str:
        """Return the identity to file an item under. A name that is not known yet is kept."""
        found = self.candidates(owner, typed)
        if len(found) > 1:
            raise Invalid(f"repo: that could be {' or '.join(found[:5])}; say which")
        return found[0]

    def as_filter(self, owner: str, typed: str | None) -> str | None:
        """Return the repo to filter a list by. A name that several repos share is kept."""
        if typed is None or (is_qualified(typed) and typed in self._store.repos(owner)):
            return typed
        found = self.candidates(owner, typed)
        return found[0] if len(found) == 1 else typed

    def candidates(self, owner: str, typed: str) -> list[str]:
        """Return each identity that the text could mean. There is at least one."""
        roster = self._board.roster
        clones = roster.clones(owner)
        known = {row.session.repo_id for row in roster.rows(owner) if row.session.repo_id}
        known.update(clone.repo_id for clone in clones)
        if typed in known:
            return [typed]
        known.update(repo for repo in self._store.repos(owner) if _is_identity(repo))
        repo = clones.successor(repo_names.spelled_as_identity(typed), self._board.clock())
        return repo_names.matches(repo, known) or [repo]

    def strays(self, owner: str) -> dict[str, str]:
        """Map each name or URL under which items are filed to the one identity that it means."""
        meanings = {
            repo: self.candidates(owner, repo)
            for repo in self._store.repos(owner)
            if not _is_identity(repo)
        }
        return {
            repo: found[0]
            for repo, found in meanings.items()
            if len(found) == 1 and found[0] != repo
        }

    async def plan_move(self, owner: str, old_repos: Collection[str], repo: str) -> RepoMove | None:
        """Work out the move of some identities' items to another, or None if they have none.

        A switch that is on in any of them stays on.
        """
        switches = self._store.repos(owner)
        left = [old for old in dict.fromkeys(old_repos) if old in switches and old != repo]
        if not left:
            return None
        joined = [switches[each] for each in (*left, repo) if each in switches]
        settings = RepoSettings(
            enforce=any(each.enforce for each in joined), paused=any(each.paused for each in joined)
        )
        items = [
            item.replace(repo=repo)
            for old in left
            for item in await self._store.in_repo(owner, old)
        ]
        return RepoMove(owner, left, repo, items, settings)


def update(
    item: Item, context: StepContext, fields: dict[str, Any], switches: RepoSettings
) -> Item:
    """Edit an item, which may move it out of the repo that has these switches."""
    if fields.get("repo", item.repo) != item.repo:
        require(item, context, "move to another repo", _movable(item, context, switches))
    return steps.update(item, context, fields)


def _movable(item: Item, context: StepContext, switches: RepoSettings) -> FailedGuards:
    if item.run:
        yield FailedGuard(
            "holder", "A runner is working on it in this repo. Move it to backlog first."
        )
    elif switches.enforce and item.state in HELD and not context.actor.is_person:
        yield FailedGuard(
            "repo", "Its repo enforces hook rules, so only a person can move it, on the page."
        )


def _is_identity(repo: str) -> bool:
    return is_qualified(repo) and repo_names.spelled_as_identity(repo) == repo

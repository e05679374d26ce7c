"""Finds and saves items. Only the live ones are in memory, however many there are."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple, get_args

from board.errors import Invalid, NotFound
from board.items.model import FINISHED, HistoryEntry, Item, ItemState, Priority, RepoSettings
from board.presence.roster import TEAM
from board.storage.database import Statement
from board.storage.items import (
    EntryRow,
    ItemFilter,
    ItemRow,
    ItemTables,
    RepoRow,
    repo_deletion,
    save_statements,
)

# Finished items rank after all others, the newest first.
_FINISHED_FROM, _LAST_RANK = 100, 2**50


class ItemPage(NamedTuple):
    items: list[Item]
    cursor: str | None


class ItemStore:
    """Each owner's items and repo switches. On a team, all owners share them."""

    def __init__(self, tables: ItemTables, scope: Callable[[str], str]) -> None:
        self._tables = tables
        self._scope = scope
        self._live: defaultdict[str, dict[int, Item]] = defaultdict(dict)
        self._repos: defaultdict[str, dict[str, RepoSettings]] = defaultdict(dict)
        self.last_id = 0
        # Those who had items or switches when the store was loaded.
        self.owners: set[str] = set()

    async def load(self) -> list[Item]:
        """Read the switches and the live items into memory, and return those items."""
        self.last_id = await self._tables.last_id()
        for owner, repo, data in await self._tables.repos():
            self.repos(owner)[repo] = RepoSettings.model_validate_json(data)
            self.owners.add(owner)
        items = [Item.model_validate_json(data) for data in await self._tables.live()]
        for item in items:
            self.live(item.owner)[item.id] = item
        return items

    def live(self, owner: str) -> dict[int, Item]:
        """Return by id the live items that this owner can see."""
        return self._live[self._scope(owner)]

    def repos(self, owner: str) -> dict[str, RepoSettings]:
        """Return the switches of each repo that has had an item."""
        return self._repos[self._scope(owner)]

    async def get(self, owner: str, id: int) -> Item:
        if item := self.live(owner).get(id) or next(iter(await self._with_ids(owner, [id])), None):
            return item
        raise NotFound(f"id: there is no item {id}")

    async def page(
        self, owner: str, repo: str | None, state: str | None, cursor: str | None, limit: int
    ) -> ItemPage:
        """Return a page of the items in a state: with None the unfinished, and with `all` all."""
        where = self._filter(owner, repo)._replace(state=None if state == "all" else state)
        after = [int(part) for part in (cursor or "0-0").split("-")]
        below = _LAST_RANK + 1 if state else _FINISHED_FROM
        found = await self._tables.page(where, after, below, limit + 1)
        items = [Item.model_validate_json(data) for data in found[:limit]]
        return ItemPage(items, f"{rank(items[-1])}-{items[-1].id}" if found[limit:] else None)

    async def in_repo(self, owner: str, repo: str) -> list[Item]:
        """Return every item that is filed under exactly this identity or name."""
        found = await self._tables.matching(self._filter(owner)._replace(repo=repo))
        return [Item.model_validate_json(data) for data in found]

    async def owners_in(self, owner: str, repo: str) -> set[str]:
        return await self._tables.owners(self._filter(owner)._replace(repo=repo))

    async def counts(self, owner: str, repo: str | None) -> dict[str, int]:
        return await self._tables.counts(self._filter(owner, repo))

    async def blockers(self, items: list[Item]) -> dict[int, tuple[int, ...]]:
        """Return, by item id, the dependencies that are not done."""
        states = await self._tables.states({id for item in items for id in item.depends_on})
        return {
            item.id: tuple(id for id in item.depends_on if ItemState(states[id]) not in FINISHED)
            for item in items
        }

    async def check_dependencies(self, owner: str, id: int, depends_on: Iterable[int]) -> None:
        """Refuse dependencies that do not exist, or that would make a cycle."""
        wanted, seen = set(depends_on), set[int]()
        while wanted:
            if id in wanted:
                raise Invalid(f"depends_on: item {id} would depend on itself, which is a cycle")
            found = await self._with_ids(owner, wanted)
            if missing := wanted - {item.id for item in found}:
                raise Invalid(f"depends_on: there is no item {min(missing)}")
            if id > self.last_id:
                return  # Nothing can depend on an item that is being made.
            seen |= wanted
            wanted = {other for item in found for other in item.depends_on} - seen

    async def history(
        self, item: Item, before: int, limit: int, length: int, start: int = 0
    ) -> list[tuple[HistoryEntry, str]]:
        """Return up to `limit` entries before a number, each with a piece of its text."""
        rows = await self._tables.history(item.id, before, limit, start, length)
        return [(HistoryEntry.model_validate_json(data), body) for data, body in rows]

    async def entry(
        self, item: Item, number: int, length: int, start: int = 0
    ) -> tuple[HistoryEntry, str]:
        """Return one entry of an item's history, with a piece of its text."""
        [found] = await self.history(item, number + 1, 1, length, start)
        return found

    async def save(self, *items: Item) -> None:
        await self._tables.write(self.save_statements(*items))
        self.remember(*items)

    def save_statements(self, *items: Item) -> list[Statement]:
        """Return the SQL that stores these items. Once it is committed, call `remember`."""
        new_repos = {(i.owner, i.repo) for i in items if i.repo not in self.repos(i.owner)}
        return save_statements(
            [_row(item) for item in items],
            [
                EntryRow(item.id, entry.number, entry.model_dump_json(), entry.body)
                for item in items
                for entry in item.unsaved
            ],
            [RepoRow(owner, repo, "{}") for owner, repo in new_repos],
        )

    def remember(self, *items: Item) -> None:
        """Bring memory up to date with items that have been committed."""
        for item in items:
            self.last_id = max(self.last_id, item.id)
            self.repos(item.owner).setdefault(item.repo, RepoSettings())
            if item.is_live:
                self.live(item.owner)[item.id] = item.replace(unsaved=())
            else:
                self.live(item.owner).pop(item.id, None)

    async def configure(self, owner: str, repo: str, settings: RepoSettings) -> None:
        await self._tables.write(
            save_statements(repos=[RepoRow(owner, repo, settings.model_dump_json())])
        )
        self.repos(owner)[repo] = settings

    def switch_move_statements(
        self, owner: str, old_repos: list[str], repo: str, settings: RepoSettings
    ) -> list[Statement]:
        """Return the SQL that replaces some repos' switches with another's."""
        dropped = repo_deletion([*old_repos, repo], self._filter(owner).owner)
        return [dropped, *save_statements(repos=[RepoRow(owner, repo, settings.model_dump_json())])]

    async def _with_ids(self, owner: str, ids: Iterable[int]) -> list[Item]:
        found = await self._tables.with_ids(ids, self._filter(owner))
        return [Item.model_validate_json(data) for data in found]

    def _filter(self, owner: str, repo: str | None = None) -> ItemFilter:
        mine = ItemFilter(owner=None if self._scope(owner) == TEAM else owner)
        return mine._replace(repo=repo) if repo and "/" in repo else mine._replace(repo_name=repo)


def rank(item: Item) -> int:
    """Return an item's place in a list: by priority, and then the finished, newest first."""
    if item.state in FINISHED:
        return _LAST_RANK - int(item.state_since * 1000)
    return get_args(Priority).index(item.priority)


def _row(item: Item) -> ItemRow:
    place = (item.id, item.owner, item.repo, item.repo_name, item.state)
    return ItemRow(*place, rank(item), item.is_live, item.model_dump_json(exclude_defaults=True))

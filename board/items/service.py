"""Changes items one at a time, writes each change to disk, and only then shows it."""

import asyncio
from collections.abc import Awaitable, Collection, Hashable, Sequence
from typing import Any, TypeVar

from pydantic_core import to_json

from board.core import Services
from board.items import holders, steps, views
from board.items.guards import StepContext
from board.items.model import Actor, Item, ItemState
from board.items.repos import RepoMove, RepoResolver
from board.items.store import ItemStore
from board.presence.held_items import Transfer
from board.presence.identities import is_qualified
from board.presence.item_layer import ExtraWrites, ItemLayer
from board.presence.ledger import Ledger
from board.presence.model import name_of
from board.presence.rows import Row
from board.storage.database import Statement
from board.storage.items import ItemTables
from board.web.hub import frame

T = TypeVar("T")


class ItemService(ItemLayer):
    """Commits changes to items, and keeps presence, viewers and alerts in step with them."""

    def __init__(self, board: Services) -> None:
        self.board = board
        self.store = ItemStore(ItemTables(board.database), board.roster.scope)
        self.repos = RepoResolver(board, self.store)
        self._lock = asyncio.Lock()
        self._has_turn: asyncio.Task[Any] | None = None
        self._tasks: set[asyncio.Task[Any]] = set()

    async def open(self) -> None:
        """Load the live items, show their holders and alerts, and attach to the roster."""
        items = await self.store.load()
        for item in items:
            self._alert(item)
        for owner in {item.owner for item in items}:
            await self._show_holders(owner, [item for item in items if item.owner == owner])
        for owner in self.store.owners:
            await self.file_strays(owner)
        self.board.roster.items = self
        self.board.roster.listen(self._notice_repo)

    async def close(self) -> None:
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def in_turn(self, work: Awaitable[T]) -> Awaitable[T]:
        """Run the work while nothing else changes an item.

        It runs to its end even if the caller hangs up, so that disk and memory never disagree.
        """
        if asyncio.current_task() is self._has_turn:
            return work

        async def alone() -> T:
            async with self._lock:
                self._has_turn = asyncio.current_task()
                return await work

        task = asyncio.create_task(alone())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return asyncio.shield(task)

    async def step_context(
        self, item: Item, actor: Actor, version: int | None = None
    ) -> StepContext:
        """Gather what the rules need to know beyond the item itself."""
        now, blockers = self.board.clock(), await self.store.blockers([item])
        attended = holders.is_attended(self.board.roster, item, now)
        return StepContext(actor, now, version, blockers[item.id], attended)

    async def commit(self, before: Item | None, item: Item) -> None:
        """Save a changed item and announce it. `before` is None for a new one."""
        if item == before:
            return
        if before and (before.holder, before.job) != (item.holder, item.job):
            await self.commit_with_rows(before, item)
        elif before and holders.for_presence(before) != holders.for_presence(item):
            await self._show_holders(item.owner, [item], self.store.save_statements(item))
        else:
            await self.store.save(item)
        await self.announce(item, before.repo if before else None)
        if before and item.state is ItemState.MERGED and before.state is not ItemState.MERGED:
            news = f"Merged in {item.repo_name}: #{item.id} {item.title}"
            self.board.alerts.announce(views.responsible(before), news)

    async def commit_with_rows(self, before: Item, item: Item) -> None:
        """Write the item and the rows of those who work on it, in one transaction."""
        await self.board.roster.change(
            item.owner,
            lambda ledger, now: holders.arrange_rows(ledger, before, item, now),
            lambda _, now: self._extra_writes([item], self.store.save_statements(item)),
        )

    def transferring(self, transfer: Transfer, now: float) -> ExtraWrites:
        roster, changed = self.board.roster, []
        for held in transfer.items:
            item = self.store.live(held.holder.owner)[held.id]
            context = StepContext(holders.agent(roster, transfer.heir or held.holder), now)
            if transfer.is_eviction:
                changed.append(steps.evict(item, context))
            elif item.run and (transfer.heir is None or holders.is_attended(roster, item, now)):
                continue  # A runner takes its own work up again.
            elif transfer.heir is None:
                changed.append(steps.release(item, context, ""))
            elif transfer.heir != item.holder:
                changed.append(steps.hand_over(item, context))
        extra = self._extra_writes(changed, self.store.save_statements(*changed))

        def on_commit(ledger: Ledger) -> None:
            extra.on_commit(ledger)
            for item in changed:
                self.in_turn(self._announce_latest(item))

        return extra._replace(on_commit=on_commit)

    async def owners_in(self, owner: str, repo_id: str) -> set[str]:
        return await self.store.owners_in(owner, repo_id)

    async def moving(self, owner: str, old_ids: Collection[str], repo_id: str) -> ExtraWrites:
        move = await self.repos.plan_move(owner, old_ids, repo_id)
        if move is None:
            return ExtraWrites()
        switches = self.store.switch_move_statements(owner, move.old_repos, repo_id, move.settings)
        extra = self._extra_writes(
            move.items, [*self.store.save_statements(*move.items), *switches]
        )

        def on_commit(ledger: Ledger) -> None:
            extra.on_commit(ledger)
            self._announce_move(move)

        return extra._replace(on_commit=on_commit)

    async def move(self, owner: str, old_repo: str, repo: str) -> None:
        """Move all the items and the switches of one repo into another."""
        extra = await self.moving(owner, [old_repo], repo)
        await self.board.roster.change(owner, lambda ledger, now: None, lambda _, now: extra)

    async def file_strays(self, owner: str) -> None:
        for stray, repo in self.repos.strays(owner).items():
            await self.move(owner, stray, repo)

    async def announce(self, item: Item, former_repo: str | None = None) -> None:
        """Send a committed item to the viewers of its repo, and of the repo that it was in."""
        blockers = await self.store.blockers([item])
        card = views.card(item, blockers[item.id])
        for repo in {item.repo, former_repo or item.repo}:
            self.push(item.owner, repo, "item", item.id, card)
        self._alert(item)

    def push(self, owner: str, repo: str, event: str, key: Hashable, data: object) -> None:
        """Send an event to each viewer who can see this owner's repo."""
        message = frame(event, to_json(data))
        for viewer in self.board.hub.viewers(self.board.roster.scope(owner)):
            if viewer.repo in (None, repo, name_of(repo)):
                viewer.offer((event, key), message)

    def _alert(self, item: Item) -> None:
        if alert := views.alert(item):
            self.board.alerts.put(alert)
        else:
            self.board.alerts.clear(item.owner, item.claim)

    def _announce_move(self, move: RepoMove) -> None:
        switches = self.store.repos(move.owner)
        switches[move.repo] = move.settings
        for old in move.old_repos:
            del switches[old]
        for old in move.old_repos:
            for repo in (old, move.repo):
                self.push(move.owner, repo, "item_repo_moved", old, {"repo": old, "to": move.repo})
        settings = {"repo": move.repo, **move.settings.model_dump()}
        self.push(move.owner, move.repo, "item_repo", move.repo, settings)
        for item in move.items:
            self._alert(item)

    def _notice_repo(self, before: Row | None, after: Row | None) -> None:
        """Refile items that have only a short repo name, when a session may show what it meant."""
        if after is None or (before and before.session.repo_id == after.session.repo_id):
            return
        owner = after.session.owner
        if after.session.repo_id and not all(map(is_qualified, self.store.repos(owner))):
            self.in_turn(self.file_strays(owner))

    async def _announce_latest(self, item: Item) -> None:
        await self.announce(await self.store.get(item.owner, item.id))

    async def _show_holders(
        self, owner: str, items: list[Item], statements: Sequence[Statement] = ()
    ) -> None:
        """Tell presence who holds these items, in the same transaction as the statements."""
        await self.board.roster.change(
            owner,
            lambda ledger, now: holders.reserve_names(ledger, items),
            lambda _, now: self._extra_writes(items, statements),
        )

    def _extra_writes(self, items: list[Item], statements: Sequence[Statement]) -> ExtraWrites:
        def on_commit(ledger: Ledger) -> None:
            self.store.remember(*items)
            for item in items:
                ledger.note_holder(item.id, holders.for_presence(item))

        return ExtraWrites(statements, on_commit)

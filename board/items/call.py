"""What each operation is handed: who is calling, and the service that holds the items."""

from collections.abc import Callable
from typing import NamedTuple

from board.auth.signing import Credential
from board.items import holders, views
from board.items.fields import ChangeRequest
from board.items.guards import StepContext
from board.items.model import Actor, Item
from board.items.service import ItemService
from board.presence.model import Key

ItemRule = Callable[[Item, StepContext], Item]


class Call(NamedTuple):
    """One call of an operation, by the holder of a credential."""

    service: ItemService
    credential: Credential

    @property
    def owner(self) -> str:
        return self.credential.owner

    def actor(self, session_id: str | None, item: Item | None = None) -> Actor:
        """Say who is acting: a person, the session named, or else the item's holder.

        The holder counts only if it is on the board and has the caller's owner.
        """
        roster, holder = self.service.board.roster, item.holder if item else None
        if self.credential.is_person:
            return Actor(owner=self.owner, is_person=True)
        if session_id:
            return holders.agent(roster, Key(self.owner, session_id))
        if holder and holder.owner == self.owner and roster.row(holder):
            return holders.agent(roster, holder)
        return Actor(owner=self.owner)

    async def apply(
        self, request: ChangeRequest, rule: ItemRule, as_holder: bool = True, dry_run: bool = False
    ) -> Item:
        """Apply a rule to the request's item, and commit. Call it within `ItemService.in_turn`."""
        before = await self.service.store.get(self.owner, request.id)
        actor = self.actor(request.session_id, before if as_holder else None)
        item = rule(before, await self.service.step_context(before, actor, request.version))
        if dry_run:
            return before
        await self.service.commit(before, item)
        return item

    async def describe(self, item: Item) -> views.Json:
        """Return the item's card, with what its next step lacks."""
        context = await self.service.step_context(item, self.actor(None))
        return {**views.card(item, context.blocked_by), "next": views.next_step(item, context)}

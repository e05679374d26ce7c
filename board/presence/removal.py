"""Taking all that one owner has out of the ledger."""

from board.presence.held_items import Transfer
from board.presence.ledger import Ledger


def remove_owner(ledger: Ledger, owner: str) -> Transfer:
    """Removes the owner's rows, parked and expired ones too, and with them their claims.

    Returns the work items that their sessions and runners hold, which are to be let go.
    """
    for session in ledger.everything():
        if session.owner == owner:
            ledger.remove(session.key)
    held = [item for item in ledger.held_items if item.holder.owner == owner]
    return Transfer(held, is_eviction=True)

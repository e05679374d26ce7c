"""Deleting words that a machine has stopped sharing."""

from board.presence.ledger import Ledger
from board.presence.model import UNLABELLED, Key, Session


def take_back_words(ledger: Ledger, owner: str, machine: str) -> None:
    """From all of the machine's rows, parked ones and those out of sight included."""
    for session in ledger.everything():
        if (session.owner, session.machine) == (owner, machine):
            take_back_words_of(ledger, session.key)


def take_back_words_of(ledger: Ledger, key: Key) -> None:
    session = ledger.stored(key)
    if session and (wordless := without_words(session)) != session:
        ledger.put(wordless)


def without_words(session: Session) -> Session:
    """The session with only what is sent at the level `facts`."""
    subagents = [each.model_copy(update={"label": UNLABELLED}) for each in session.subagents]
    return session._replace(
        last_prompt=None, title=None, task=None, commit_subject=None, subagents=tuple(subagents)
    )

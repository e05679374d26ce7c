"""What can go wrong for the person at the terminal. Each message is one line with its remedy."""

from __future__ import annotations

# The remedy for a board that cannot be reached, unless the caller knows a better one.
SEE_DOCTOR = 'run "standup doctor"'


class Failure(Exception):
    exit_code = 1


class Unconfirmed(Failure):
    """The board neither did nor refused what was asked, as far as this client can tell."""

    exit_code = 3


class Unconfigured(Unconfirmed):
    pass


class Away(Unconfirmed):
    pass


class SignedOut(Unconfirmed):
    pass


class Refused(Failure):
    def __init__(self, status: int, answer: dict[str, object]) -> None:
        super().__init__(str(answer.get("error")))
        self.status = status
        self.answer = answer

"""Everything that the board can refuse, with the status that says so."""

from pydantic import ValidationError


class StartupError(Exception):
    """The server cannot start. The message is one line for the person who tried."""


class Refusal(Exception):
    status = 400
    headers: tuple[tuple[str, str], ...] = ()

    def __init__(self, message: str, **details: object) -> None:
        super().__init__(message)
        self.details = details


class Invalid(Refusal):
    status = 400


class Unauthorized(Refusal):
    status = 401
    headers = (("WWW-Authenticate", "Bearer"),)


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class TooSlow(Refusal):
    status = 408


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class TooMany(Refusal):
    status = 429


class Unavailable(Refusal):
    status = 503


def first_problem(error: ValidationError) -> str:
    """Names the field, and never repeats its value, which may be a secret."""
    problem = error.errors(include_url=False, include_input=False)[0]
    message = problem["msg"].removeprefix("Value error, ")
    field = ".".join(str(part)[:80] for part in problem["loc"])
    return f"{field}: {message}" if field else message

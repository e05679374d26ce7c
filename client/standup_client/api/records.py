"""Reading the board's answers into records."""

from __future__ import annotations

from collections.abc import Collection
from typing import TypeVar

from standup_client.base.errors import SEE_DOCTOR, Unconfirmed
from standup_client.base.typed import Malformed, decode

T = TypeVar("T")


def read(record: type[T], answer: object) -> T:
    """Decodes an answer. A record with the field `raw` also keeps it whole there, for `--json`."""
    if isinstance(answer, dict) and "raw" in record.__annotations__:
        answer = {**answer, "raw": answer}
    try:
        return decode(record, answer)
    except Malformed as problem:
        raise Unconfirmed(f"the answer is not a board's ({problem}); {SEE_DOCTOR}") from None


def without(raw: object, names: Collection[str] = ()) -> dict[str, object]:
    """A record's whole answer, less some fields."""
    assert isinstance(raw, dict)
    return {name: value for name, value in raw.items() if name not in names}

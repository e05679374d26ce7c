"""From a request's bytes to a typed value."""

import json
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from board.errors import Invalid, first_problem

Model = TypeVar("Model", bound=BaseModel)


def parse(model: type[Model], raw: bytes) -> Model:
    """An empty body is an empty object. Pydantic's parser would not name a bad string's field."""
    try:
        data = json.loads(raw or b"{}")
    except (ValueError, RecursionError) as error:
        raise Invalid(f"body: not JSON ({error})") from None
    if not isinstance(data, dict):
        raise Invalid("body: must be a JSON object")
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise Invalid(first_problem(error)) from None

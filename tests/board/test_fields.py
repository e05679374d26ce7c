from typing import get_origin

from pydantic import ValidationError

from board.fields import Value
from board.items.operations.registry import OPERATIONS
from board.presence import inputs as presence
from board.timeline import inputs as timeline

INPUTS = {
    *(operation.input for operation in OPERATIONS.values()),
    *(
        model
        for module in (presence, timeline)
        for model in vars(module).values()
        if not get_origin(model) and isinstance(model, type) and issubclass(model, Value)
    ),
}


def faults(model, name):
    try:
        model.model_validate({name: [[]] * 10})
    except ValidationError as error:
        places = {problem["loc"][:2] for problem in error.errors()}
        return places & {(name, index) for index in range(10)}
    return set()


def test_every_list_is_refused_at_its_first_bad_element():
    counts = {(m.__name__, name): len(faults(m, name)) for m in INPUTS for name in m.model_fields}
    assert counts["Upload", "events"] == 1
    assert [field for field in counts if counts[field] > 1] == []

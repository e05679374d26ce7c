"""The operations as an agent sees them: MCP's description of tools, without its SDK."""

from functools import cache
from typing import Any

from board.items.operations.registry import OPERATIONS, Operation

INSTRUCTIONS = (
    "The standup board: who is working on what, and work items with enforced reviews. For an item: "
    "claim_item; if it needs a plan, record one and wait for its approval; record your commit; "
    "request_review; wait for someone else's approval; merge; record the merge; transition to "
    "merged. Each answer's `next` says what the next step lacks. Never review your own work."
)

Schema = dict[str, Any]


@cache
def tools() -> list[Schema]:
    return [
        {
            "name": each.name,
            "description": each.summary,
            "inputSchema": schema_of(each),
            "annotations": {"readOnlyHint": not each.writes},
        }
        for each in OPERATIONS.values()
        if each.is_tool
    ]


def schema_of(operation: Operation) -> Schema:
    """Return an operation's input as a JSON schema.

    It is flat, since some agents cannot follow a reference or a union.
    """
    schema = operation.input.model_json_schema()
    definitions = schema.get("$defs", {})

    def flat(field: Schema) -> Schema:
        options = [each for each in field.get("anyOf", [field]) if each.get("type") != "null"]
        options = [definitions.get(each.get("$ref", "").split("/")[-1], each) for each in options]
        merged = {**options[0], **field}
        if choices := [c for each in options for c in each.get("enum") or [each.get("const")] if c]:
            merged["enum"] = choices
        noise = ("anyOf", "$ref", "title")
        return {
            key: value for key, value in merged.items() if key not in noise and value is not None
        }

    required = schema.get("required", [])
    names = sorted(schema["properties"], key=lambda name: (name != "id", name not in required))
    return {
        "type": "object",
        "properties": {name: flat(schema["properties"][name]) for name in names},
        "required": required,
        "additionalProperties": False,
    }

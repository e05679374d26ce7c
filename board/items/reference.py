"""The reference of operations. `python -m board.items.reference > docs/operations.md`"""

import json

from board.items.operations.registry import OPERATIONS, Operation
from board.items.tools import Schema, schema_of

_HEAD = """\
# Operations

Each is `POST /ops/<name>` with a JSON object, and those marked so are MCP tools too.
[Work items](items.md) explains them. This page is generated from the registry:
`python -m board.items.reference > docs/operations.md`.
"""


def reference() -> str:
    def module(operation: Operation) -> tuple[bool, str]:
        return not operation.is_tool, operation.handler.__module__

    return "\n".join([_HEAD, *map(_section, sorted(OPERATIONS.values(), key=module))])


def _section(operation: Operation) -> str:
    schema = schema_of(operation)
    lines = [
        f"## `{operation.name}`\n",
        f"{operation.summary}\n",
        f"For {operation.audience.value}.{' An MCP tool.' if operation.is_tool else ''}\n",
        "| Input | Type | Default | Meaning |",
        "|---|---|---|---|",
    ]
    for name, field in schema["properties"].items():
        default = f"`{json.dumps(field['default'])}`" if "default" in field else ""
        if name in schema["required"]:
            default = "required"
        lines.append(f"| `{name}` | {_type(field)} | {default} | {field.get('description', '')} |")
    return "\n".join([*lines, ""])


def _type(field: Schema) -> str:
    if "enum" in field:
        return ", ".join(f"`{choice}`" for choice in field["enum"])
    return f"list of {field['items']['type']}s" if "items" in field else str(field["type"])


if __name__ == "__main__":
    print(reference(), end="")

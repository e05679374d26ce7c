"""Items as text: for a terminal, an agent, or a Markdown file."""

from __future__ import annotations

import re
import time

from standup_client.base.loose import Fields
from standup_client.base.text import plain, short_id


def line(item: Fields) -> str:
    notes = [
        "" if item.text("priority") == "normal" else item.text("priority"),
        f"held by {_holder(item)}" if item.child("holder") else "",
        f"after {_ids(item, 'blocked_by')}" if _ids(item, "blocked_by") else "",
        f"waits for {item.text('waiting_for')}" if item.text("waiting_for") else "",
    ]
    aside = ", ".join(filter(None, notes))
    head = f"#{item.number('id'):<4} {item.text('state'):<12} {item.text('title')}"
    return plain(f"{head}  ({aside})" if aside else head)


def by_repo(items: list[Fields]) -> str:
    lines: dict[str, list[str]] = {}
    for item in items:
        lines.setdefault(plain(item.text("repo")), []).append(line(item))
    return "\n".join("\n  ".join([repo, *lines[repo]]) for repo in sorted(lines))


def outcome(item: Fields) -> str:
    """Where the item now is, and what its next step lacks."""
    lines, following = [line(item)], item.child("next")
    if item.text("state") == "ready" and not item.text("started_by"):
        lines.append('a runner starts it only after "Let my runner work on it", on the page')
    if following:
        lines.append(plain(f"next: {following.text('state')}"))
    return "\n".join([*lines, *remedies(following)])


def remedies(answer: Fields) -> list[str]:
    guards = answer.children("guards")
    return [plain(f"  {guard.text('name')}: {guard.text('remedy')}") for guard in guards]


def details(item: Fields) -> str:
    lines = [outcome(item), *(f"{name}: {value}" for name, value in _facts(item))]
    if item.text("body"):
        lines += ["", block(item.text("body"), "  > ")]
    lines.append("")
    for entry in item.children("history"):
        lines.append(f"{entry.number('number'):>3}  {_heading(entry)}")
        if entry.text("body"):
            lines.append(block(entry.text("body"), "     > "))
        if entry.number("size") > len(entry.text("body")):
            command = f"standup item show {item.number('id')} --entry {entry.number('number')}"
            lines.append(f"     all of it: {command}")
    return "\n".join(lines)


def markdown(item: Fields) -> str:
    parts = [f"## #{item.number('id')} {_escaped(item.text('title'))}"]
    facts = [("state", plain(item.text("state"))), *_facts(item)]
    parts.append("\n".join(f"- {name}: {_escaped(value)}" for name, value in facts))
    parts += [_fenced(item.text("body"), "text"), "### History"]
    for entry in item.children("history"):
        parts.append(f"**{entry.number('number')}.** {_escaped(_heading(entry))}")
        parts.append(
            _fenced(entry.text("body"), "diff" if entry.text("kind") == "diff" else "text")
        )
    return "\n\n".join(filter(None, parts)) + "\n"


def block(text: str, margin: str = "") -> str:
    """Many lines, none of which can steer a terminal. Tabs stay."""
    lines = (row.split("\t") for row in text.split("\n"))
    return "\n".join(margin + "\t".join(plain(cell, len(cell)) for cell in row) for row in lines)


def _facts(item: Fields) -> list[tuple[str, str]]:
    facts = {
        "repo": item.text("repo"),
        "priority": item.text("priority"),
        "merge authority": item.text("merge_authority"),
        "needs a plan": "yes" if item.flag("needs_plan") else "",
        "depends on": _ids(item, "depends_on"),
        "tip": item.text("tip"),
    }
    return [(name, plain(value)) for name, value in facts.items() if value]


def _heading(entry: Fields) -> str:
    by = entry.child("by")
    who = short_id(by.text("session_id")) or by.text("owner")
    facts = [entry.text(name) for name in ("kind", "state", "verdict")] + [entry.text("sha")[:10]]
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(min(max(entry.number("at"), 0), 1e11)))
    role = "person" if by.flag("is_person") else "agent"
    return plain(f"{when}  {' '.join(filter(None, facts))}, by {role} {who}")


def _holder(item: Fields) -> str:
    return short_id(item.child("holder").text("session_id"))


def _ids(item: Fields, name: str) -> str:
    ids = item.raw.get(name)
    return " ".join(f"#{id}" for id in ids) if isinstance(ids, list) else ""


def _escaped(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>&]|(?<!\w)_)", r"\\\1", plain(text))


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return text and f"{fence}{language}\n{block(text)}\n{fence}"

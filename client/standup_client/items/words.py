"""Items as text: for a terminal, an agent, or a Markdown file."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable

from standup_client.base.text import plain, short_id
from standup_client.items.calls import WholeItem
from standup_client.items.protocol import Card, Details, Entry, FailedGuard

_MARKUP = re.compile(r"[\\`*\[\]<>&]|(?<!\w)_")


def line(card: Card) -> str:
    notes = []
    if card.priority != "normal":
        notes.append(card.priority)
    if card.holder:
        notes.append(f"held by {short_id(card.holder.session_id)}")
    if card.blocked_by:
        notes.append(f"after {_ids(card.blocked_by)}")
    if card.waiting_for:
        notes.append(f"waits for {card.waiting_for}")
    text = f"#{card.id:<4} {card.state:<12} {card.title}"
    if notes:
        text += f"  ({', '.join(notes)})"
    return plain(text)


def by_repo(cards: Iterable[Card]) -> str:
    lines: dict[str, list[str]] = {}
    for card in cards:
        lines.setdefault(plain(card.repo), []).append(line(card))
    return "\n".join("\n  ".join([repo, *lines[repo]]) for repo in sorted(lines))


def outcome(card: Card, details: Details) -> str:
    """Say where the item now is, and what its next step lacks."""
    lines = [line(card)]
    if card.state == "ready" and not details.started_by:
        lines.append('a runner starts it only after "Let my runner work on it", on the page')
    if details.next:
        lines.append(plain(f"next: {details.next.state}"))
        lines += remedies(details.next.guards)
    return "\n".join(lines)


def remedies(guards: Iterable[FailedGuard]) -> list[str]:
    return [plain(f"  {guard.name}: {guard.remedy}") for guard in guards]


def description(item: WholeItem) -> str:
    """Describe an item and its history for a terminal."""
    lines = [outcome(item.card, item.details)]
    lines += [f"{name}: {value}" for name, value in _facts(item)]
    if item.details.body:
        lines += ["", block(item.details.body, "  > ")]
    lines.append("")
    for entry in item.history:
        lines.append(f"{entry.number:>3}  {_heading(entry)}")
        if entry.body:
            lines.append(block(entry.body, "     > "))
        if entry.is_cut:
            lines.append(f"     all of it: standup item show {item.card.id} --entry {entry.number}")
    return "\n".join(lines)


def markdown(item: WholeItem) -> str:
    parts = [f"## #{item.card.id} {_escaped(item.card.title)}"]
    facts = [("state", plain(item.card.state)), *_facts(item)]
    parts.append("\n".join(f"- {name}: {_escaped(value)}" for name, value in facts))
    parts += [_fenced(item.details.body, "text"), "### History"]
    for entry in item.history:
        parts.append(f"**{entry.number}.** {_escaped(_heading(entry))}")
        parts.append(_fenced(entry.body, "diff" if entry.kind == "diff" else "text"))
    return "\n\n".join(filter(None, parts)) + "\n"


def block(text: str, margin: str = "") -> str:
    """Make many lines safe for a terminal, with a margin before each. Tabs stay."""
    lines = (row.split("\t") for row in text.split("\n"))
    return "\n".join(margin + "\t".join(plain(cell, len(cell)) for cell in row) for row in lines)


def _facts(item: WholeItem) -> list[tuple[str, str]]:
    facts = {
        "repo": item.card.repo,
        "priority": item.card.priority,
        "merge authority": item.details.merge_authority,
        "needs a plan": "yes" if item.details.needs_plan else "",
        "depends on": _ids(item.details.depends_on),
        "tip": item.details.tip,
    }
    return [(name, plain(value)) for name, value in facts.items() if value]


def _heading(entry: Entry) -> str:
    who = short_id(entry.by.session_id) or entry.by.owner
    facts = [entry.kind, entry.state, entry.verdict, entry.sha[:10]]
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(min(max(entry.at, 0), 1e11)))
    role = "person" if entry.by.is_person else "agent"
    return plain(f"{when}  {' '.join(filter(None, facts))}, by {role} {who}")


def _ids(ids: list[int]) -> str:
    return " ".join(f"#{id}" for id in ids)


def _escaped(text: str) -> str:
    return _MARKUP.sub(lambda mark: "\\" + mark[0], plain(text))


def _fenced(text: str, language: str) -> str:
    if not text:
        return ""
    longest = max(map(len, re.findall("```+", text)), default=2)
    fence = "`" * (longest + 1)
    return f"{fence}{language}\n{block(text)}\n{fence}"

"""A timeline from the board, as lines for a terminal. No I/O."""

from __future__ import annotations

import time
from collections.abc import Iterable

from standup_client.base.loose import Fields
from standup_client.base.text import age, count, plain, short_id
from standup_client.watch.cells import BLUE, BOLD, CYAN, DIM, GREEN, RED, cells, clip

NAME_WIDTH = 26
MAX_PATHS = 3

_PAGING = ("events", "agents", "next", "more")


class Log:
    def __init__(self, colour: bool) -> None:
        self._colour = colour
        self._about = Fields(None)
        self._agents: dict[str, Fields] = {}
        self._seen: set[tuple[str, float]] = set()
        self._day = ""
        self.cursor = 0

    @property
    def has_ended(self) -> bool:
        return self._about.text("state") == "ended" and not self._about.flag("loading")

    def turn_to(self, page: Fields) -> bool:
        """Notes what the page says beside its events. True if another must be fetched."""
        afresh = self.cursor > 0 and page.text("epoch") != self._about.text("epoch")
        if afresh:
            self._agents.clear()
        self._about, self.cursor = page, 0 if afresh else int(page.number("next"))
        self._agents.update((agent.text("id"), agent) for agent in page.children("agents"))
        return afresh or page.flag("more")

    def unseen(self, events: Iterable[Fields]) -> list[Fields]:
        """In order of time. Only a message's tokens are news again, when they have grown."""
        new = {}
        for event in events:
            version = (event.text("id"), event.child("tokens").number("output"))
            if version not in self._seen:
                self._seen.add(version)
                new[event.text("id")] = event
        return sorted(new.values(), key=lambda event: event.number("at"))

    def whole(self, events: list[Fields]) -> dict[str, object]:
        about = {name: value for name, value in self._about.raw.items() if name not in _PAGING}
        agents = [agent.raw for agent in self._agents.values()]
        return {**about, "agents": agents, "events": [event.raw for event in events]}

    def heading(self) -> str:
        about = self._about
        facts = [short_id(about.text("session_id")), about.text("repo"), about.text("title")]
        return self._styled(plain("  ".join(filter(None, facts))), BOLD)

    def lines(self, events: list[Fields]) -> list[str]:
        lines = []
        for fold in _folded(events):
            moment = time.localtime(min(fold[0].number("at"), 1e11))
            if (day := time.strftime("%a %d %b %Y", moment)) != self._day:
                self._day = day
                lines.append(self._styled(day, DIM))
            words, style = _words(fold)
            first, *rest = map(_plain_line, words.split("\n"))
            clock = self._styled(time.strftime("%H:%M:%S", moment), DIM)
            lines.append(
                f"{clock}  {self._name(fold[0].text('agent'))}  {self._styled(first, style)}"
            )
            lines += [f"{'':{NAME_WIDTH + 14}}{line}".rstrip() for line in rest]
        return lines

    def footing(self) -> str:
        about, lines = self._about, [""]
        for agent_id in sorted(self._agents, key=self._lineage):
            agent = self._agents[agent_id]
            if agent.child("tokens") and len(self._agents) > 1:
                lines.append(f"{'tokens':<10}{self._name(agent_id)}  {_tokens(agent)}")
        if about.child("tokens"):
            lines.append(f"{'tokens':<10}{'all':<{NAME_WIDTH}}  {_tokens(about)}")
        if about.flag("loading"):
            lines.append("Its history is still being read.")
        if damaged := int(about.number("damaged")):
            lines.append(f"Skipped {count(damaged, 'damaged line')}.")
        if about.text("share") != "full":
            lines.append("For whole messages, set STANDUP_SHARE=full where the agent runs.")
        return self._styled("\n".join(lines), DIM)

    def _lineage(self, agent_id: str) -> list[str]:
        """From the session's own subagent down to this one."""
        line: list[str] = []
        while agent_id and agent_id not in line:
            line.insert(0, agent_id)
            agent_id = self._agents.get(agent_id, Fields(None)).text("parent")
        return line

    def _name(self, agent_id: str) -> str:
        agent = self._agents.get(agent_id, Fields(None))
        name = plain(agent.text("label") or agent.text("type") or agent_id)
        indent = "  " * min(len(self._lineage(agent_id)) - 1, 4)
        name = clip(f"{indent}↳ {name}" if agent_id else "main", NAME_WIDTH)
        return name + " " * (NAME_WIDTH - cells(name))

    def _styled(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[m" if self._colour and style else text


def _plain_line(line: str) -> str:
    return plain(line, len(line))


def _folded(events: list[Fields]) -> list[list[Fields]]:
    """One list for each line: a beat's calls and results, or any other event alone."""
    folds: list[list[Fields]] = []
    beats: dict[str, list[Fields]] = {}
    for event in events:
        kind, agent = event.text("kind"), event.text("agent")
        if agent in beats and (kind == "results" or event.number("step") > 1):
            beats[agent].append(event)
        elif kind != "usage" and (kind != "results" or _failed(event)):
            folds.append([event])
            if kind == "tool":
                beats[agent] = folds[-1]
    return folds


def _words(fold: list[Fields]) -> tuple[str, str]:
    event = fold[0]
    kind, text, label = event.text("kind"), event.text("text"), event.text("label")
    message = f"\n{text}" if text else ""
    if kind == "tool":
        return _beat(fold), DIM
    if kind == "results":
        return f"✗ {event.text('tool') or 'a tool'} failed{_took(event.number('seconds'))}", RED
    if kind == "user":
        return f"> {text or 'a prompt'}", BLUE
    if kind == "say":
        return text or f"replied ({count(int(event.number('words')), 'word')})", ""
    if kind == "order":
        return f"→ delegated: {label or 'a task'}{message}", CYAN
    if kind == "report":
        outcome, style = ("failed", RED) if _failed(event) else ("reported", CYAN)
        return (
            f"← {label or 'a subagent'} {outcome}{_took(event.number('seconds'))}{message}",
            style,
        )
    if kind == "finish":
        return (f"✗ {label or 'failed'}", RED) if _failed(event) else ("✓ finished", GREEN)
    return "compacted its context" if kind == "compact" else kind, DIM


def _beat(fold: list[Fields]) -> str:
    calls = [event for event in fold if event.text("kind") == "tool"]
    paths = list(dict.fromkeys(filter(None, (call.text("path") for call in calls))))
    named = ", ".join(["…"] * (len(paths) > MAX_PATHS) + paths[-MAX_PATHS:])
    failures = sum(map(_failed, fold))
    return "".join(
        [
            calls[-1].text("beat"),
            _took(fold[-1].number("at") - fold[0].number("at")),
            f", {failures} failed" if failures else "",
            f"  ({named})" if named else "",
        ]
    )


def _failed(event: Fields) -> bool:
    return event.raw.get("ok") is False


def _took(seconds: float) -> str:
    return f" in {age(seconds)}" if seconds >= 1 else ""


def _tokens(holder: Fields) -> str:
    names = {
        "input": "in",
        "output": "out",
        "cache_read": "cache read",
        "cache_write": "cache write",
    }
    tokens = holder.child("tokens")
    return ", ".join(f"{tokens.number(key):,.0f} {name}" for key, name in names.items())

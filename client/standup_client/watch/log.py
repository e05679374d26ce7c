"""A timeline from the board, as lines for a terminal. No I/O."""

from __future__ import annotations

import time
from collections.abc import Iterable

from standup_client.api.records import without
from standup_client.api.timelines import TimelineAgent, TimelineEvent, TimelinePage, Tokens
from standup_client.base.text import age, count, plain, short_id
from standup_client.watch.cells import BLUE, BOLD, CYAN, DIM, GREEN, RED, cells, clip

NAME_WIDTH = 26
MAX_PATHS = 3

_PAGING = ("events", "agents", "next", "more")


class TimelinePrinter:
    def __init__(self, colour: bool) -> None:
        self._colour = colour
        self._about = TimelinePage()
        self._agents: dict[str, TimelineAgent] = {}
        self._seen: set[tuple[str, int]] = set()
        self._day = ""
        self.cursor = 0

    @property
    def has_ended(self) -> bool:
        return self._about.state == "ended" and not self._about.loading

    def turn_to(self, page: TimelinePage) -> bool:
        """Notes what the page says beside its events. True if another must be fetched."""
        afresh = self.cursor > 0 and page.epoch != self._about.epoch
        if afresh:
            self._agents.clear()
        self._about, self.cursor = page, 0 if afresh else page.next
        self._agents.update((agent.id, agent) for agent in page.read_agents())
        return afresh or page.more

    def unseen(self, events: Iterable[TimelineEvent]) -> list[TimelineEvent]:
        """In order of time. Only a message's tokens are news again, when they have grown."""
        new = {}
        for event in events:
            version = (event.id, event.tokens.output)
            if version not in self._seen:
                self._seen.add(version)
                new[event.id] = event
        return sorted(new.values(), key=lambda event: event.at)

    def whole(self, events: list[TimelineEvent]) -> dict[str, object]:
        about = without(self._about.raw, _PAGING)
        agents = [agent.raw for agent in self._agents.values()]
        return {**about, "agents": agents, "events": [event.raw for event in events]}

    def heading(self) -> str:
        about = self._about
        facts = [short_id(about.session_id), about.repo, about.name]
        return self._styled(plain("  ".join(filter(None, facts))), BOLD)

    def lines(self, events: list[TimelineEvent]) -> list[str]:
        lines = []
        for fold in _folded(events):
            moment = time.localtime(min(fold[0].at, 1e11))
            if (day := time.strftime("%a %d %b %Y", moment)) != self._day:
                self._day = day
                lines.append(self._styled(day, DIM))
            words, style = _words(fold)
            first, *rest = map(_plain_line, words.split("\n"))
            clock = self._styled(time.strftime("%H:%M:%S", moment), DIM)
            lines.append(f"{clock}  {self._name(fold[0].agent)}  {self._styled(first, style)}")
            lines += [f"{'':{NAME_WIDTH + 14}}{line}".rstrip() for line in rest]
        return lines

    def footer(self) -> str:
        about, lines = self._about, [""]
        for agent_id in sorted(self._agents, key=self._lineage):
            agent = self._agents[agent_id]
            if agent.tokens and len(self._agents) > 1:
                lines.append(f"{'tokens':<10}{self._name(agent_id)}  {_tokens(agent.tokens)}")
        if about.tokens:
            lines.append(f"{'tokens':<10}{'all':<{NAME_WIDTH}}  {_tokens(about.tokens)}")
        if about.loading:
            lines.append("Its history is still being read.")
        if about.damaged:
            lines.append(f"Skipped {count(about.damaged, 'damaged line')}.")
        if about.share != "full":
            lines.append("For whole messages, set STANDUP_SHARE=full where the agent runs.")
        return self._styled("\n".join(lines), DIM)

    def _lineage(self, agent_id: str) -> list[str]:
        """From the session's own subagent down to this one."""
        line: list[str] = []
        while agent_id and agent_id not in line:
            line.insert(0, agent_id)
            agent_id = self._agents.get(agent_id, TimelineAgent()).parent
        return line

    def _name(self, agent_id: str) -> str:
        agent = self._agents.get(agent_id, TimelineAgent())
        name = plain(agent.label or agent.type or agent_id)
        indent = "  " * min(len(self._lineage(agent_id)) - 1, 4)
        name = clip(f"{indent}↳ {name}" if agent_id else "main", NAME_WIDTH)
        return name + " " * (NAME_WIDTH - cells(name))

    def _styled(self, text: str, style: str) -> str:
        return f"\x1b[{style}m{text}\x1b[m" if self._colour and style else text


def _plain_line(line: str) -> str:
    return plain(line, len(line))


def _folded(events: list[TimelineEvent]) -> list[list[TimelineEvent]]:
    """One list for each line: a beat's calls and results, or any other event alone."""
    folds: list[list[TimelineEvent]] = []
    beats: dict[str, list[TimelineEvent]] = {}
    for event in events:
        kind, agent = event.kind, event.agent
        if agent in beats and (kind == "results" or event.step > 1):
            beats[agent].append(event)
        elif kind != "usage" and (kind != "results" or not event.ok):
            folds.append([event])
            if kind == "tool":
                beats[agent] = folds[-1]
    return folds


def _words(fold: list[TimelineEvent]) -> tuple[str, str]:
    event = fold[0]
    kind, text, label = event.kind, event.text, event.label
    message = f"\n{text}" if text else ""
    if kind == "tool":
        return _beat(fold), DIM
    if kind == "results":
        return f"✗ {event.tool or 'a tool'} failed{_took(event.seconds)}", RED
    if kind == "user":
        return f"> {text or 'a prompt'}", BLUE
    if kind == "say":
        return text or f"replied ({count(event.words, 'word')})", ""
    if kind == "order":
        return f"→ delegated: {label or 'a task'}{message}", CYAN
    if kind == "report":
        outcome, style = ("failed", RED) if not event.ok else ("reported", CYAN)
        return (
            f"← {label or 'a subagent'} {outcome}{_took(event.seconds)}{message}",
            style,
        )
    if kind == "finish":
        return (f"✗ {label or 'failed'}", RED) if not event.ok else ("✓ finished", GREEN)
    return "compacted its context" if kind == "compact" else kind, DIM


def _beat(fold: list[TimelineEvent]) -> str:
    calls = [event for event in fold if event.kind == "tool"]
    paths = list(dict.fromkeys(filter(None, (call.path for call in calls))))
    named = ", ".join(["…"] * (len(paths) > MAX_PATHS) + paths[-MAX_PATHS:])
    failures = sum(not event.ok for event in fold)
    return "".join(
        [
            calls[-1].beat,
            _took(fold[-1].at - fold[0].at),
            f", {failures} failed" if failures else "",
            f"  ({named})" if named else "",
        ]
    )


def _took(seconds: float) -> str:
    return f" in {age(seconds)}" if seconds >= 1 else ""


def _tokens(tokens: Tokens) -> str:
    cache = f"{tokens.cache_read:,} cache read, {tokens.cache_write:,} cache write"
    return f"{tokens.input:,} in, {tokens.output:,} out, {cache}"

"""Invented timelines, for `standup serve --demo`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

Json = dict[str, Any]

# What had already happened when the demo started, in seconds.
_PAST = 96
_TITLE = "Add rate limiting to the public API"
# By id: its parent, its type, its label, and whether it runs in the background.
_AGENTS = {
    "map": ("", "Explore", "Map the request path", False),
    "build": ("", "general-purpose", "Build the token bucket", True),
    "docs": ("", "general-purpose", "Document the limits", True),
    "test": ("build", "test-runner", "Test it under contention", False),
    "review": ("", "code-reviewer", "Review the change", False),
}
# When, who, what, and its words. A tool's words are its name, its file, its beat and its length.
_SCRIPT: list[tuple[float, str, str, Any]] = [
    (0, "", "user", f"{_TITLE}: 100 requests a minute for each key, with tests and docs."),
    (3, "", "say", "First I need to know where a request is authenticated."),
    (5, "map", "order", "Find every place where a public request enters, and where keys are read."),
    (8, "map", "tool", ("Grep", None, "searched once", 2)),
    (11, "map", "tool", ("Read", "api/app.py", "searched once, read 1 file", 2)),
    (14, "map", "tool", ("Read", "api/auth/keys.py", "searched once, read 2 files", 2)),
    (18, "map", "tool", ("Read", "api/middleware.py", "searched once, read 3 files", 3)),
    (25, "map", "report", "Everything passes through middleware.py, and the key is known by then."),
    (29, "", "tool", ("Read", "api/middleware.py", "read 1 file", 2)),
    (
        34,
        "",
        "say",
        "One bucket for each key, checked in the middleware. Code and docs in parallel.",
    ),
    (37, "build", "order", "Add a token bucket in Redis. Answer 429 with Retry-After."),
    (41, "docs", "order", "Describe the limit, its headers, and how a client should back off."),
    (42, "build", "tool", ("Read", "api/cache.py", "read 1 file", 2)),
    (44, "", "finish", None),
    (46, "docs", "tool", ("Read", "docs/errors.md", "read 1 file", 2)),
    (50, "build", "tool", ("Write", "api/limits.py", "read 1 file, edited 1", 5)),
    (55, "docs", "tool", ("Write", "docs/rate-limits.md", "read 1 file, edited 1", 6)),
    (59, "build", "tool", ("Edit", "api/middleware.py", "read 1 file, edited 2", 4)),
    (67, "test", "order", "Prove that 50 workers on one key never get more than 100 through."),
    (68, "docs", "tool", ("Edit", "docs/errors.md", "read 1 file, edited 2", 4)),
    (71, "test", "tool", ("Write", "tests/test_limits.py", "edited 1 file", 4)),
    (77, "test", "failure", ("Bash", None, "edited 1 file, ran 1 command", 8)),
    (81, "docs", "tool", ("Bash", None, "read 1 file, edited 2, ran 1 command", 22)),
    (88, "test", "say", "103 got through: the read and the write are not atomic."),
    (93, "test", "tool", ("Edit", "api/limits.py", "edited 1 file", 5)),
    (101, "test", "tool", ("Bash", None, "edited 1 file, ran 1 command", 12)),
    (108, "docs", "report", "Added docs/rate-limits.md, and 429 to the table of errors."),
    (111, "", "say", "The docs are in. The bucket is still under test."),
    (112, "", "finish", None),
    (
        117,
        "test",
        "report",
        "Exactly 100 in each of 200 rounds, now that the refill is one script.",
    ),
    (121, "build", "tool", ("Bash", None, "ran 1 command", 11)),
    (136, "build", "report", "The limiter is in the middleware, and all 214 tests pass."),
    (140, "review", "order", "Review the diff for races, and for what happens if Redis is down."),
    (144, "review", "tool", ("Read", "api/limits.py", "read 1 file", 3)),
    (150, "review", "tool", ("Read", "tests/test_limits.py", "read 2 files", 3)),
    (159, "review", "report", "Sound, but it should let requests through when Redis is down."),
    (164, "", "tool", ("Edit", "api/limits.py", "edited 1 file", 3)),
    (169, "", "tool", ("Bash", None, "edited 1 file, ran 1 command", 10)),
    (182, "", "say", "Rate limiting is in, tested under contention and documented."),
    (183, "", "finish", None),
]


def delegation(session_id: str, now: float) -> Iterator[tuple[float, str, Json]]:
    """Yields how long to wait, where to POST, and what. The first upload starts afresh."""
    path = f"/sessions/{quote(session_id, safe='')}/timeline"
    moments: defaultdict[float, list[Json]] = defaultdict(list)
    for number, event in enumerate(sorted(_events(), key=lambda event: event["at"])):
        at = now - _PAST + event["at"] + number / 1000
        moments[max(event["at"], _PAST)].append({**event, "id": str(number), "at": at})
    spent: dict[str, Counter[str]] = {"": Counter()}
    reached: float = _PAST
    for moment, events in moments.items():
        for event in events:
            spent.setdefault(event["agent"], Counter()).update(event.get("tokens", {}))
            if event["kind"] == "order":
                spent[event["call"]] = Counter()
        about = {"title": _TITLE, "repo": "api", "agent": "claude", "share": "full"}
        upload = {
            "about": {**about, "tokens": dict(sum(spent.values(), Counter()))},
            "reset": moment == _PAST,
            "agents": [_agent(name, tokens) for name, tokens in spent.items()],
            "events": events,
        }
        yield moment - reached, path, upload
        reached = moment


def errand(about: Json, path: str, until: float, finished: bool) -> Json:
    """The upload for one agent that changes one file and runs a command, at the default level."""
    events: list[Json] = [{"kind": "user", "text": about["title"]}]
    calls = [
        ("Read", path, "read 1 file"),
        ("Edit", path, "read 1 file, edited 1"),
        ("Bash", None, "read 1 file, edited 1, ran 1 command"),
    ]
    for step, (tool, file, beat) in enumerate(calls, 1):
        call = {"call": tool, "tool": tool}
        events.append({**call, "kind": "tool", "path": file, "beat": beat, "step": step})
        events.append({**call, "kind": "results", "ok": True})
    if finished:
        events += [{"kind": "say", "words": 48}, {"kind": "finish", "ok": True}]
    else:
        events.pop()
    for number, event in enumerate(reversed(events)):
        event.update(id=str(number), at=until - 5 * number)
    return {"about": about, "events": events}


def _agent(name: str, tokens: Counter[str]) -> Json:
    facts = zip(("parent", "type", "label", "background"), _AGENTS.get(name, ()), strict=False)
    return {"id": name, "call": name or None, "tokens": dict(tokens), **dict(facts)}


def _events() -> Iterator[Json]:
    steps: Counter[str] = Counter()
    ordered_at: dict[str, float] = {}
    for at, agent, kind, words in _SCRIPT:
        own = {"at": at, "agent": agent}
        parents: Json = {"at": at, "agent": _AGENTS[agent][0], "call": agent} if agent else {}
        if kind in ("tool", "failure"):
            tool, path, beat, seconds = words
            steps[agent] += 1
            call = {**own, "call": f"{agent}{at}", "tool": tool}
            yield {**call, "kind": "tool", "path": path, "beat": beat, "step": steps[agent]}
            outcome = {"at": at + seconds, "ok": kind == "tool", "seconds": seconds}
            yield {**call, "kind": "results", **outcome}
        elif kind == "order":
            steps[parents["agent"]], ordered_at[agent] = 0, at
            yield {**parents, "kind": kind, "label": _AGENTS[agent][2], "text": words}
        elif kind == "report":
            yield {**own, "kind": "finish", "ok": True}
            outcome = {"ok": True, "seconds": at - ordered_at[agent]}
            yield {**parents, "kind": kind, "label": _AGENTS[agent][2], "text": words, **outcome}
        else:
            steps[agent] = 0
            yield {**own, "kind": kind, "text": words}
        if kind not in ("user", "order", "finish"):
            tokens = {"input": 12, "output": 180 + at * 37 % 900, "cache_write": 900 + at * 11}
            yield {**own, "kind": "usage", "tokens": {**tokens, "cache_read": 9000 + at * 160}}

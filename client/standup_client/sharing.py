"""What may leave this machine. All that is sent of a session passes through `public`."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any, NamedTuple

from standup_client.base import config, envfile
from standup_client.base.config import FACTS, FULL, SUMMARY
from standup_client.base.errors import Unconfigured, Unconfirmed
from standup_client.base.files import cached_until_changed, modified_at
from standup_client.git.run import GitFailure
from standup_client.git.settings import standup_settings

OFF = "off"
LEVELS = (OFF, FACTS, SUMMARY, FULL)

# By kind of record: the fields that each level adds. A field that is not listed is never sent.
_PUBLIC = {
    "Report": {
        OFF: "session_id share ended",
        FACTS: """
            crashed vouched discovered agent repo repo_id clone path active_branch
            active_pr worktrees state state_age quiet_for waiting_for activity tokens subagents
            files files_omitted edited turn worked park question
        """,
        SUMMARY: "last_prompt title commit_subject",
    },
    "RunningSubagent": {FACTS: "agent_id type age", SUMMARY: "label"},
    "PullRequest": {FACTS: "number title state url"},
    "Worktree": {FACTS: "path branch pr"},
    "Handoff": {
        FACTS: "reason path dirty unpushed resets_at ref commit left_behind left_behind_count"
    },
    "Question": {FACTS: "greet touches told"},
    "Touch": {FACTS: "path digest agent_id edited"},
    "Prompted": {SUMMARY: "last_prompt title"},
    # Of a timeline.
    "About": {FACTS: "repo machine agent source tokens damaged loading", SUMMARY: "title"},
    "Agent": {FACTS: "id parent call type background tokens", SUMMARY: "label"},
    "Entry": {
        FACTS: "id kind at agent words problem call tool path beat step ok seconds tokens",
        SUMMARY: "headline label",
        FULL: "text",
    },
}
_NAMES = {
    (kind, level): [
        name for lower in LEVELS[: rank + 1] for name in additions.get(lower, "").split()
    ]
    for kind, additions in _PUBLIC.items()
    for rank, level in enumerate(LEVELS)
}


class Withheld(Unconfirmed):
    """The repo is kept off the board."""


class Consent(NamedTuple):
    """Where a session's level is looked up."""

    # The folder that it works in, whose repo may have a setting.
    root: str
    # STANDUP_SHARE in its own environment, if any, and when it was first seen with that.
    own: str = ""
    since: float = 0
    # Other folders that it has been in.
    visited: tuple[str, ...] = ()
    # Its repo was off the board when last seen. A repo that is deleted takes its setting along.
    was_off: bool = False
    # The repo's git folder, which still has the setting once a worktree is removed.
    repo: str = ""
    # The board has had some of this already, so its repo was shared at that time.
    was_sent: bool = False


def public(record: tuple[object, ...], level: str) -> dict[str, Any]:
    """The record as JSON, with only the fields that this level allows and that have a value."""
    fields: dict[str, Any] = {}
    for name in _NAMES[type(record).__name__, level]:
        value = getattr(record, name)
        if hasattr(value, "_fields"):
            fields[name] = public(value, level)
        elif isinstance(value, list) and value and hasattr(value[0], "_fields"):
            fields[name] = [public(each, level) for each in value]
        elif value is not None:
            fields[name] = value
    return fields


def level_of(consent: Consent) -> str:
    """The level in force at this moment, for the cost of a few `stat` calls."""
    path = config.config_path()
    in_file = _level_in_file(path)
    level = config.share_level(consent.own or in_file)
    # Whoever edits the file to share less means it for the sessions that are running, too.
    if consent.own and in_file and modified_at(path) / 1e9 > consent.since:
        level = strictest(level, in_file)
    if consent.was_off and not os.path.isdir(consent.root):
        return OFF
    if consent.repo and not os.path.lexists(f"{consent.root}/.git"):
        if not (consent.was_sent or os.path.isdir(consent.repo)):
            return OFF
        level = strictest(level, _level_of_repo(consent.repo))
    for folder in consent.visited:
        # The row is its own repo's, but its words may be about any.
        visited = _level_of_repo(folder)
        level = strictest(level, FACTS if visited == OFF else visited)
    return strictest(level, _level_of_repo(consent.root))


def level_here(folder: str) -> str:
    """The level for a command that is run in this folder, now."""
    return level_of(Consent(folder, os.environ.get("STANDUP_SHARE", "").strip(), float("inf")))


def is_off(folder: str) -> bool:
    """Whether the repo around this folder is kept off the board."""
    return _level_of_repo(folder) == OFF


def any_is_off(consents: Iterable[Consent]) -> bool:
    return any(level_of(consent) == OFF for consent in consents)


def require_shared(folder: str) -> None:
    """Raises, with the reason, if the repo around this folder is kept off the board."""
    try:
        level = _setting_of_repo(folder)
    except GitFailure as failure:
        raise Withheld(
            f"nothing was sent, because this repo's standup.share cannot be read: {failure}"
        ) from None
    if level == OFF:
        raise Withheld(
            "nothing was sent, because standup.share in git's configuration "
            "keeps this repo off the board"
        )


def machine_level() -> str:
    """The level of a session that has none of its own."""
    return config.share_level(_level_in_file(config.config_path()))


def strictest(*levels: str) -> str:
    return min(levels, key=LEVELS.index)


def is_stricter(level: str, other: str) -> bool:
    return LEVELS.index(level) < LEVELS.index(other)


@cached_until_changed
def _level_in_file(path: str) -> str:
    try:
        value = envfile.read(path).get("STANDUP_SHARE", "")
    except Unconfigured:
        return FACTS
    return value and config.share_level(value)


def _level_of_repo(folder: str) -> str:
    """A repo's setting only ever lowers the level. One that cannot be read shares the least."""
    try:
        return _setting_of_repo(folder)
    except GitFailure:
        return OFF


def _setting_of_repo(folder: str) -> str:
    return strictest(*map(_as_level, standup_settings(folder, "share")))


def _as_level(setting: str) -> str:
    """A misspelt setting shares the least."""
    value = setting.strip().lower()
    if value in LEVELS:
        return value
    return FULL if not value or config.is_on(value) else OFF

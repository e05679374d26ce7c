"""The skill, which teaches an agent when to post, claim and look."""

from __future__ import annotations

import os
from pathlib import Path

from standup_client.agents.adapter import Scope
from standup_client.agents.claude_files import config_folder
from standup_client.files import write_atomically

SOURCE = Path(__file__).with_name("SKILL.md")


def skill_file(scope: Scope, root: Path) -> Path:
    folder = Path(config_folder(os.environ)) if scope is Scope.GLOBAL else root / ".claude"
    return folder / "skills" / "standup" / "SKILL.md"


def add_skill(path: Path) -> None:
    if not path.exists() or path.read_bytes() != SOURCE.read_bytes():
        write_atomically(path, SOURCE.read_bytes())

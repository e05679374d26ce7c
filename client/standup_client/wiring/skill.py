"""The skill, which teaches an agent when to post, claim and look."""

from __future__ import annotations

import zlib
from pathlib import Path

from standup_client.agents.adapter import Adapter, Scope
from standup_client.base.files import write_atomically

SOURCE = Path(__file__).with_name("SKILL.md")

_SEAL = b"\n<!-- From standup init, which leaves this file alone once you edit it. "


def skill_file(adapter: Adapter, scope: Scope, root: Path) -> Path:
    return adapter.skills_folder(scope, root) / "standup" / "SKILL.md"


def add_skill(path: Path) -> bool:
    """False where the user has a skill of their own there."""
    if path.exists() and not _is_ours(path):
        return False
    content = sealed(SOURCE.read_bytes())
    if not path.exists() or _read(path) != content:
        write_atomically(path, content)
    return True


def remove_skill(path: Path) -> bool:
    ours = path.exists() and _is_ours(path)
    if ours:
        path.unlink()
    return ours


def sealed(text: bytes) -> bytes:
    """The checksum tells an older version, which may be replaced, from an edited one."""
    return b"%b%b%08x -->\n" % (text, _SEAL, zlib.crc32(text))


def _is_ours(path: Path) -> bool:
    content = _read(path)
    return content == sealed(content.rpartition(_SEAL)[0])


def _read(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n")  # Git may have checked it out with CRLF.

"""Whether Codex trusts the command that is wired now, and not only an earlier one."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path

from standup_client.git.checkout import enclosing_checkout

REMEDY = 'start "codex", and answer "Hooks need review"'


def distrust(config: Path, hooks_file: Path, command: str) -> str:
    """Says so, with the remedy, unless Codex has recorded its trust in this first hook."""
    recorded = config.read_text("utf-8", "replace") if config.is_file() else ""
    # Trust is recorded by the file's path, which for a worktree is the main checkout's.
    paths = [hooks_file]
    if checkout := enclosing_checkout(str(hooks_file.parent)):
        paths.append(Path(checkout.main_root, ".codex/hooks.json"))
    if not any(f"{path}:session_start:" in recorded for path in paths):
        return f"Codex does not yet trust the hooks in {hooks_file}; {REMEDY}"
    if command and _fingerprint(command) not in recorded:
        return f"the hooks in {hooks_file} have changed since Codex trusted them; {REMEDY}"
    return ""


def _fingerprint(command: str) -> str:
    """The hash that Codex records for a trusted hook: of its entry, with defaults filled in."""
    handler = {"async": False, "command": command, "timeout": 3, "type": "command"}
    identity = {"event_name": "session_start", "hooks": [handler]}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()

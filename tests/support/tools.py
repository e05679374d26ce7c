"""Programs that some tests need. They skip without them, but never in CI."""

import os
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
STANDUP = Path(sys.executable).with_name("standup")
NODE_MODULES = ROOT / ".tools" / "node_modules"


def missing(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or missing(f"{names[0]} is not installed")


def npm_tool(path):
    tool = NODE_MODULES / path
    return tool if tool.exists() else missing(f'{tool.name} is not installed; run "make tools"')

"""Runs eslint and tsc over the JavaScript, less the page's files that `unchecked.txt` names."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
PROGRAMS = ROOT / ".tools/node_modules/.bin"
STATIC = "board/static"
AGENTS = "client/standup_client/agents"
# The page runs in a browser, and agents' plugins run with Node's modules.
PROJECTS = ("tsconfig.json", "tsconfig.plugins.json")


def main():
    if not (
        shutil.which("node") and (PROGRAMS / "eslint").exists() and (PROGRAMS / "tsc").exists()
    ):
        print('JavaScript is not checked: that needs npm, and "make tools"')
        return 1 if os.environ.get("CI") else 0
    lines = (HERE / "unchecked.txt").read_text().splitlines()
    unchecked = [f"{STATIC}/{line}" for line in lines if line and not line.startswith("#")]
    problems = [
        f"unchecked.txt: {path} is gone" for path in unchecked if not (ROOT / path).exists()
    ]
    problems += eslint(unchecked)
    for project in PROJECTS:
        problems += tsc(project, unchecked)
    print("\n".join(problems) or "JavaScript: no problems")
    return 1 if problems else 0


def eslint(unchecked):
    ignored = [f"--ignore-pattern={path}" for path in unchecked]
    result = run("eslint", "--config", HERE / "eslint.config.mjs", *ignored, STATIC, AGENTS)
    return [result.stdout] if result.returncode else []


def tsc(project, unchecked):
    """Return tsc's errors. It checks every file that is imported, so some have to be dropped."""
    result = run("tsc", "--project", HERE / project, "--pretty", "false")
    if result.returncode and not result.stdout.strip():
        return [f"tsc failed with status {result.returncode}"]
    # An error starts with "path(line,column)", and its further lines are indented.
    errors = re.findall(r"(?m)^\S.*(?:\n .*)*", result.stdout)
    return [error for error in errors if error.partition("(")[0] not in unchecked]


def run(name, *arguments):
    return subprocess.run(
        [PROGRAMS / name, *arguments],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


if __name__ == "__main__":
    sys.exit(main())

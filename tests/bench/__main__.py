"""Runs the suites that are named, or all of them, and fails if a figure misses its target."""

import os
import platform
import sys
from importlib import import_module
from pathlib import Path

from tests.bench.measure import Report

SUITES = sorted(p.stem for p in Path(__file__).parent.glob("*.py") if "\ndef run(" in p.read_text())

if unknown := set(sys.argv[1:]) - set(SUITES):
    sys.exit(f"no such suite: {', '.join(unknown)}; there are {', '.join(SUITES)}")
print(f"Python {platform.python_version()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
report = Report()
for suite in sys.argv[1:] or SUITES:
    print(f"\n## {suite}", flush=True)
    import_module(f"tests.bench.{suite}").run(report)
sys.exit(f"\nmissed: {'; '.join(report.missed)}" if report.missed else 0)

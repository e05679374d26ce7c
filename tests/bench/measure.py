"""Timing things beside their baselines."""

import contextlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.machine import Machine


class Report:
    def __init__(self):
        self.missed = []

    def figure(self, what, value, unit, at_most=None, at_least=None, beside=""):
        """`beside` gives the absolute numbers, or the baseline, from the same run."""
        target = f"≤ {at_most}" if at_most is not None else f"≥ {at_least}" if at_least else ""
        missed = (at_most is not None and value > at_most) or (at_least and value < at_least)
        if missed:
            self.missed.append(what)
        verdict = f"{target} {'MISSED' if missed else 'ok'}" if target else ""
        print(f"{what:<66}{value:>9.2f} {unit:<4}{verdict:<16}{beside}", flush=True)


@contextlib.contextmanager
def scratch_machine(name="desk"):
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.closing(Machine(Path(folder), name)) as machine,
    ):
        yield machine


def timed(action):
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def percentile(samples, percent):
    return sorted(samples)[min(len(samples) * percent // 100, len(samples) - 1)]


def against_python(report, what, machine, action, at_most=None, rounds=60):
    """Medians of the action and of `python3 -c pass`, taken in turns to share any noise."""

    def baseline():
        command = [sys.executable, "-c", "pass"]
        subprocess.run(command, env=machine.env, input=b"", capture_output=True, check=True)

    pairs = []
    for _ in range(rounds):
        pairs.append((timed(baseline), timed(action)))
    base, own = (statistics.median(column) for column in zip(*pairs, strict=True))
    beside = f"{own * 1000:.1f} ms against {base * 1000:.1f} ms"
    report.figure(what, own / base, "×", at_most=at_most, beside=beside)


def memory_mb(pid, field="VmRSS"):
    """`VmHWM` is the peak."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


def cpu_percent(pid, seconds):
    """Of one core, over this long, with the children that it has waited for."""

    def used():
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    before = used()
    time.sleep(seconds)
    return (used() - before) / seconds * 100

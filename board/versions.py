"""Which machines run another release than the board, and which side should be upgraded."""

import re
from collections.abc import Callable
from typing import NamedTuple

from board import __version__
from board.loops import repeat
from board.presence.inputs import Batch

# A relay with sessions reports every 15 seconds. One that is silent for this long has stopped.
FORGET_AFTER = 5 * 60
CHECK_EVERY = 15
MAX_MACHINES = 20


class _Mismatch(NamedTuple):
    version: str
    heard_at: float


class RelayVersions:
    """It is kept in memory only, since each batch names its relay's release again."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        # By owner, and then by machine.
        self._mismatches: dict[str, dict[str, _Mismatch]] = {}
        self._listeners: list[Callable[[str], None]] = []

    def listen(self, listener: Callable[[str], None]) -> None:
        """It is called with each owner whose advice has changed."""
        self._listeners.append(listener)

    def advice_for(self, owner: str) -> list[str]:
        """One sentence for each of the owner's machines that runs another release."""
        machines = sorted(self._mismatches.get(owner, {}).items())
        return [_advice(machine, mismatch.version) for machine, mismatch in machines]

    async def note_batch(self, owner: str, batch: Batch) -> None:
        machines = self._mismatches.setdefault(owner, {})
        before = machines.pop(batch.machine, None)
        if batch.version != __version__ and len(machines) < MAX_MACHINES:
            machines[batch.machine] = _Mismatch(batch.version, self._clock())
        after = machines.get(batch.machine)
        if (before and before.version) != (after and after.version):
            self._tell(owner)

    def forget_stopped(self) -> None:
        oldest = self._clock() - FORGET_AFTER
        for owner, machines in self._mismatches.items():
            running = {name: each for name, each in machines.items() if each.heard_at >= oldest}
            if running != machines:
                self._mismatches[owner] = running
                self._tell(owner)

    async def keep_forgetting(self) -> None:
        await repeat(CHECK_EVERY, self.forget_stopped)

    def _tell(self, owner: str) -> None:
        for listener in self._listeners:
            listener(owner)


def _advice(machine: str, version: str) -> str:
    older = f"standup on {machine}" if _order(version) < _order(__version__) else "the board"
    versions = f"The machine {machine} has standup {version} and the board has {__version__}."
    return f"{versions} Upgrade {older}."


def _order(version: str) -> tuple[list[int], bool, list[int]]:
    """Sorts `0.2.0.dev1` after `0.1.0`, and before `0.2.0`."""
    release, mark, preview = version.partition(".dev")
    return _numbers(release), not mark, _numbers(preview)


def _numbers(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", text)]

import time


class Clock:
    """A time that moves only when a test says so."""

    def __init__(self, now=1_800_000_000.0):
        self.now = now

    def __call__(self):
        return self.now

    def advance(self, seconds):
        self.now += seconds


def eventually(probe, timeout=15.0, explain=None):
    """The probe's first true value. For other processes, whose clocks cannot be injected."""
    deadline = time.monotonic() + timeout
    while not (value := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(
                f"still {value!r} after {timeout} s\n{explain() if explain else ''}"
            )
        time.sleep(0.02)
    return value

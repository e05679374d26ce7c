"""The whole screen, borrowed and always given back."""

from __future__ import annotations

import codecs
import contextlib
import os
import re
import select
import signal
import sys
import termios
import tty
from typing import Any

# The alternate screen, no cursor and no wrapping, and their undoing.
_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[m\x1b[?7h\x1b[?25h\x1b[?1049l"
_KEY = re.compile(r"\x1b\[[0-9;]*[A-Za-z~]|\x1bO[A-Z]|.", re.DOTALL)
_NAMES = {
    **{f"\x1b{lead}A": "up" for lead in "[O"},
    **{f"\x1b{lead}B": "down" for lead in "[O"},
    **dict.fromkeys(["\x1b[H", "\x1bOH", "\x1b[1~"], "home"),
    **dict.fromkeys(["\x1b[F", "\x1bOF", "\x1b[4~"], "end"),
    "\x1b[5~": "page up",
    "\x1b[6~": "page down",
    "\x1b": "escape",
    "\n": "enter",
    "\r": "enter",
    "\x7f": "backspace",
    "\b": "backspace",
}


class Terminal:
    def __init__(self) -> None:
        self._keyboard = 0 if os.isatty(0) else None
        self._modes: list[Any] | None = None
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._wakeups, self._waker = os.pipe()
        os.set_blocking(self._waker, False)
        self._shown: list[str] = []

    def __enter__(self) -> Terminal:
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            signal.signal(number, lambda number, _: sys.exit(128 + number))
        signal.signal(signal.SIGWINCH, lambda *_: self._invalidate())
        signal.signal(signal.SIGTSTP, lambda *_: self._suspend())
        self._enter()
        return self

    def __exit__(self, *_: object) -> None:
        self._leave()

    def size(self) -> tuple[int, int]:
        columns, lines = os.get_terminal_size(1)
        return columns or 80, lines or 24

    def wake(self) -> None:
        """Ends a `wait`, from any thread."""
        with contextlib.suppress(BlockingIOError):
            os.write(self._waker, b".")

    def wait(self, timeout: float) -> list[str]:
        """The keys that were pressed, if that is what ended the wait."""
        sources = [self._wakeups] if self._keyboard is None else [self._wakeups, self._keyboard]
        ready = select.select(sources, [], [], timeout)[0]
        if self._wakeups in ready:
            os.read(self._wakeups, 65536)
        if self._keyboard is None or self._keyboard not in ready:
            return []
        if not (data := os.read(self._keyboard, 1024)):
            sys.exit(0)  # The terminal has gone.
        return [_NAMES.get(key, key) for key in _KEY.findall(self._decoder.decode(data))]

    def paint(self, lines: list[str]) -> None:
        """Rewrites only the lines that differ."""
        shown, self._shown = self._shown, lines
        self.write(
            "".join(
                f"\x1b[{number + 1};1H\x1b[K{line}"
                for number, line in enumerate(lines)
                if shown[number : number + 1] != [line]
            )
        )

    def write(self, text: str) -> None:
        """Unbuffered, because a signal's handler may write while this is writing."""
        data = text.encode(sys.stdout.encoding, "replace")
        while data:
            data = data[os.write(1, data) :]

    def _enter(self) -> None:
        if self._keyboard is not None:
            self._modes = termios.tcgetattr(self._keyboard)
            tty.setcbreak(self._keyboard)
        self.write(_ENTER)
        self._invalidate()

    def _leave(self) -> None:
        with contextlib.suppress(OSError, termios.error):
            self.write(_LEAVE)
            if self._keyboard is not None and self._modes:
                termios.tcsetattr(self._keyboard, termios.TCSAFLUSH, self._modes)

    def _suspend(self) -> None:
        self._leave()
        os.kill(os.getpid(), signal.SIGSTOP)
        self._enter()

    def _invalidate(self) -> None:
        self._shown = []
        self.wake()

"""All that differs between Linux and macOS, apart from the one line that the hook needs."""

from __future__ import annotations

import os
import subprocess
import sys
import threading
import time
from functools import cache, lru_cache
from typing import NamedTuple

HAS_PROC = os.path.exists("/proc/self/stat")
SCUTIL = "/usr/sbin/scutil"
_CTL_KERN, _KERN_PROCARGS2 = 1, 49


class Process(NamedTuple):
    pid: int
    started: str
    parent: int
    name: str


class Invocation(NamedTuple):
    """How a process was started."""

    arguments: list[str]
    env: dict[str, str]
    cwd: str


@cache
def host_name() -> str:
    lasting = _bonjour_name() if sys.platform == "darwin" else ""
    return lasting or os.uname().nodename.partition(".")[0] or "localhost"


def _bonjour_name() -> str:
    """Unlike a Mac's host name, it does not change with the network."""
    try:
        answer = subprocess.run([SCUTIL, "--get", "LocalHostName"], capture_output=True, timeout=1)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return os.fsdecode(answer.stdout).strip()


def open_link(link: str) -> None:
    """Shows a page in the browser. With no display, `webbrowser` would take the terminal."""
    if sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        import webbrowser

        threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()


def look_up(pid: int) -> Process | None:
    """None if it has ended, as a zombie has."""
    if not 0 < pid < 2**31:
        return None
    return _from_proc(pid) if HAS_PROC else _from_ps(pid)


def recall(pid: int) -> Process | None:
    """As `look_up`, for a process that is asked about at every hook or tick."""
    if HAS_PROC:
        return look_up(pid)
    # Running `ps` that often would be felt. A signal notices an exit, and `ps` a reuse.
    return _recently(pid, int(time.time() // 30)) if _exists(pid) else None


def start_time(process: Process) -> float:
    """In seconds since the epoch, to within a second."""
    if not HAS_PROC:
        import calendar

        return calendar.timegm(time.strptime(process.started, "%a %b %d %H:%M:%S %Y"))
    with open("/proc/uptime", "rb") as file:
        booted_at = time.time() - float(file.read().split()[0])
    return booted_at + int(process.started) / os.sysconf("SC_CLK_TCK")


def boot_id() -> str:
    """Differs after a reboot. Empty where start times are dates, and so tell that themselves."""
    try:
        with open("/proc/sys/kernel/random/boot_id", encoding="ascii") as file:
            return file.read().strip()
    except OSError:
        return ""


def has_start(process: Process, ticks: str, alive_at: float) -> bool:
    """Whether it is the process that started at these clock ticks, and was alive at that time.

    Only Linux counts in ticks. Elsewhere, a process that started later cannot be the same.
    """
    if HAS_PROC and ticks.isdecimal():
        return process.started == ticks
    return not alive_at or start_time(process) <= alive_at + 1


def parents() -> dict[int, int]:
    """The parent of every process, by pid."""
    if HAS_PROC:
        return {process.pid: process.parent for process in _all_from_proc()}
    table = subprocess.run(["/bin/ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True)
    return {int(pid): int(parent) for pid, parent in map(bytes.split, table.stdout.splitlines())}


def named(prefix: str) -> list[Process]:
    """Every process whose program has a name that begins so."""
    if HAS_PROC:
        return [process for process in _all_from_proc() if process.name.startswith(prefix)]
    table = subprocess.run(["/bin/ps", "-A", "-o", "pid=", "-o", "ucomm="], capture_output=True)
    rows = (line.strip().partition(" ") for line in os.fsdecode(table.stdout).splitlines())
    pids = [int(pid) for pid, _, name in rows if name.strip().startswith(prefix)]
    return list(filter(None, map(recall, pids)))


def invocation(pid: int) -> Invocation | None:
    """None if the process has ended, or is another user's."""
    try:
        if not HAS_PROC:
            return parse_procargs(_procargs(pid))
        if os.stat(f"/proc/{pid}").st_uid != os.getuid():
            return None
        with open(f"/proc/{pid}/cmdline", "rb") as file:
            arguments = os.fsdecode(file.read()).split("\0")[:-1]
        with open(f"/proc/{pid}/environ", "rb") as file:
            variables = os.fsdecode(file.read()).split("\0")
        return Invocation(arguments, _as_environment(variables), os.readlink(f"/proc/{pid}/cwd"))
    except OSError:
        return None


def parse_procargs(data: bytes) -> Invocation:
    """Reads what macOS gives: a count, the program, padding, the arguments and the environment."""
    count = int.from_bytes(data[:4], sys.byteorder)
    after_program = data[4:].partition(b"\0")[2]
    words = os.fsdecode(after_program.lstrip(b"\0")).split("\0")
    env = _as_environment(words[count:])
    return Invocation(words[:count], env, env.get("PWD", ""))


def _procargs(pid: int) -> bytes:
    """`ps` would run the variables together, so that a value with a space could not be read."""
    import ctypes

    name = (ctypes.c_int * 3)(_CTL_KERN, _KERN_PROCARGS2, pid)
    size = ctypes.c_size_t(os.sysconf("SC_ARG_MAX"))
    buffer = ctypes.create_string_buffer(size.value)
    if ctypes.CDLL(None).sysctl(name, 3, buffer, ctypes.byref(size), None, ctypes.c_size_t(0)):
        raise ProcessLookupError(pid)
    return buffer.raw[: size.value]


def _as_environment(variables: list[str]) -> dict[str, str]:
    return dict(variable.partition("=")[::2] for variable in variables if variable)


def _all_from_proc() -> list[Process]:
    everyone = (_from_proc(int(name)) for name in os.listdir("/proc") if name.isdecimal())
    return list(filter(None, everyone))


def _from_proc(pid: int) -> Process | None:
    try:
        with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:
            head, _, tail = os.fsdecode(file.read(2048)).rpartition(")")
    except OSError:
        return None
    fields = tail.split()
    if len(fields) < 20 or fields[0] in "ZX":
        return None
    return Process(pid, fields[19], int(fields[1]), head.partition("(")[2])


def _from_ps(pid: int) -> Process | None:
    columns = [word for name in ("stat", "ppid", "lstart", "comm") for word in ("-o", f"{name}=")]
    output = subprocess.run(
        ["/bin/ps", "-ww", *columns, "-p", str(pid)],
        capture_output=True,
        env={"LC_ALL": "C", "TZ": "UTC"},
    ).stdout
    fields = os.fsdecode(output).split(None, 7)
    if len(fields) < 8 or fields[0].startswith("Z"):
        return None
    name = os.path.basename(fields[7].strip()).lstrip("-")
    return Process(pid, " ".join(fields[2:7]), int(fields[1]), name)


@lru_cache(maxsize=256)
def _recently(pid: int, period: int) -> Process | None:
    return look_up(pid)


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, PermissionError)
    return True

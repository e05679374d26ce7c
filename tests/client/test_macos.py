"""The paths that only macOS takes, as far as another system can walk them."""

import os
import posix
import sys
import time
from types import SimpleNamespace

from standup_client import hook
from standup_client.base import processes, system


def test_a_mac_keeps_its_relay_and_its_name_on_another_network(machine, monkeypatch):
    scutil = machine.write("scutil", "#!/bin/sh\necho Adas-Mac")
    scutil.chmod(0o755)
    monkeypatch.setattr(system, "SCUTIL", scutil)
    monkeypatch.setattr(sys, "platform", "darwin")
    at_home = hook.relay_name({})
    monkeypatch.setattr(posix, "uname", lambda: SimpleNamespace(nodename="dhcp-7.office"))
    assert hook.relay_name({}) == at_home
    assert system.host_name.__wrapped__() == "Adas-Mac"


def test_without_proc_a_process_is_known_by_ps_and_its_end_is_seen_at_once(machine, monkeypatch):
    monkeypatch.setattr(system, "HAS_PROC", False)
    child = machine.start("sleep", "3600")
    found = processes.recall(child.pid)
    assert (found.parent, found.name) == (os.getpid(), "sleep")
    assert processes.is_running(child.pid, found.started)
    assert not processes.is_running(child.pid, "another time")
    child.kill()
    child.wait()
    assert not processes.is_running(child.pid, found.started)


def test_without_proc_a_later_process_with_the_same_pid_is_not_taken_for_it(machine, monkeypatch):
    monkeypatch.setattr(system, "HAS_PROC", False)
    process = processes.look_up(machine.start("sleep", "3600").pid)
    assert system.has_start(process, "", alive_at=time.time() + 1)
    assert not system.has_start(process, "", alive_at=time.time() - 60)


def test_a_macs_account_of_a_process_gives_its_arguments_and_environment():
    count = (3).to_bytes(4, sys.byteorder)
    data = count + b"/opt/bin/codex\0\0\0codex\0\0a b\0PWD=/my work\0SHARE=a=b c\0\0"
    env = {"PWD": "/my work", "SHARE": "a=b c"}
    assert system.parse_procargs(data) == (["codex", "", "a b"], env, "/my work")


def test_without_proc_processes_are_found_by_name(machine, monkeypatch):
    monkeypatch.setattr(system, "HAS_PROC", False)
    child = machine.start("sleep", "3600")
    assert child.pid in [process.pid for process in system.named("sleep")]
    assert child.pid not in [process.pid for process in system.named("python")]

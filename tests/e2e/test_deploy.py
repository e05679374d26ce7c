"""The image's settings and commands, run without Docker on a network of two hosts."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import uuid

import pytest
import yaml

from board.settings import Settings
from tests.support.server import Server
from tests.support.snippets import snippet
from tests.support.tools import ROOT, STANDUP, missing, program

DOCKERFILE = (ROOT / "Dockerfile").read_text().replace("\\\n", " ")
RAILWAY = (ROOT / ".railway/railway.ts").read_text()
ADDRESSES = {"host": "10.77.0.1", "laptop": "10.77.0.2"}


def instruction(name):
    return re.findall(rf"^{name} (.*)", DOCKERFILE, re.MULTILINE)[-1]


def image_settings():
    pairs = (word.split("=") for word in shlex.split(instruction("ENV")))
    return {name: value for name, value in pairs if name not in ("PATH", "HOME")}


@pytest.fixture
def lan(machine):
    """Two network namespaces on one cable. For each, the prefix that runs a command in it."""
    ip = program("ip", "/usr/sbin/ip")
    spaces = {name: f"standup-{name}-{uuid.uuid4().hex[:8]}" for name in ADDRESSES}
    try:
        for space in spaces.values():
            if machine.run(ip, "netns", "add", space, check=False).returncode:
                missing("this user cannot make network namespaces")
        cable = ("type", "veth", "peer", "name", "lan", "netns", spaces["laptop"])
        machine.run(ip, "-n", spaces["host"], "link", "add", "name", "lan", *cable)
        for name, space in spaces.items():
            steps = f"address add {ADDRESSES[name]}/24 dev lan\nlink set lan up\nlink set lo up\n"
            machine.run(ip, "-n", space, "-batch", "-", input=steps)
        yield {name: (ip, "netns", "exec", space) for name, space in spaces.items()}
    finally:
        for space in spaces.values():
            machine.run(ip, "netns", "delete", space, check=False)


def test_the_images_board_is_joined_and_watched_from_another_host(lan, machines):
    container, laptop = machines("container"), machines("laptop")
    volume = container.home / "volume"
    container.env |= image_settings() | {"STANDUP_DB_PATH": str(volume / "standup.db")}
    health = [sys.executable, *json.loads(instruction("HEALTHCHECK").partition("CMD")[2])[1:]]
    assert container.run(*lan["host"], *health, check=False).returncode == 1
    board = container.start(
        *lan["host"], *json.loads(instruction("CMD")), stdout=subprocess.PIPE, text=True
    )
    _, welcome, advice = (board.stdout.readline() for _ in range(3))
    container.run(*lan["host"], *health)

    url = f"http://{ADDRESSES['host']}:8080"
    assert "any address works" in advice
    link = json.dumps({"code": welcome.strip().partition(":8080/#")[2]})
    post = f"import urllib.request as r; print(r.urlopen('{url}/auth/link', b'{link}').read())"
    assert '"owner":"local"' in laptop.run(*lan["laptop"], sys.executable, "-c", post).stdout

    invite = json.loads(container.standup("invite", "--url", url, "--json").stdout)
    laptop.run(*lan["laptop"], *shlex.split(invite["command"]))
    watch = laptop.start(*lan["laptop"], STANDUP, "watch", "--all", stdout=subprocess.PIPE)
    assert b"live" in watch.stdout.readline()
    laptop.run(*lan["laptop"], STANDUP, "register", "--session-id", "a", "--goal", "Cross the LAN")
    assert b"Cross the LAN" in watch.stdout.readline()

    board.terminate()
    assert board.wait(20) == 0
    assert {"secret", "standup.db"} <= {path.name for path in volume.iterdir()}
    # No client was logged in, and no relay started.
    assert {path.name for path in container.home.iterdir()} == {".gitconfig", "volume"}


def test_compose_passes_on_every_setting_that_the_image_leaves_open():
    service = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["standup"]
    settings = {name.upper() for name in Settings.model_fields}
    assert set(service["environment"]) == settings - {"HOST", "STANDUP_DB_PATH"}


def test_applying_railways_file_deletes_no_setting_that_the_image_leaves_open():
    settings = {name.upper() for name in Settings.model_fields}
    assert settings - set(re.findall(r"\w+", RAILWAY)) == {"HOST", "STANDUP_DB_PATH"}


def test_every_deployment_keeps_the_database_on_its_volume():
    compose = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]["standup"]
    [railway] = re.findall(r'DATA_FOLDER = "(.*)"', RAILWAY)
    [template] = json.loads((ROOT / "railway-template.json").read_text())["services"]
    assert {
        compose["volumes"][0].removeprefix("standup-data:"),
        railway,
        template["volumes"][0]["mountPath"],
    } == {image_settings()["STANDUP_DB_PATH"].removesuffix("/standup.db")}


@pytest.fixture
def volume(machine):
    """The image's data folder. A stand-in for docker copies from it, and runs the entrypoint."""
    if os.getuid() != 0:
        missing("only root can act as the image's user")
    # The image's user can reach no folder of pytest's.
    machine.tmp.chmod(0o755)
    volume = machine.tmp / "volume"
    volume.mkdir()
    entrypoint = shutil.copy(ROOT / "deploy/entrypoint", machine.tmp)
    uid, gid = instruction("USER").split(":")
    os.chown(volume, int(uid), int(gid))
    docker = f"""#!/bin/sh
    case "$*" in
      "compose stop" | "compose start" | "compose up -d") ;;
      "compose cp standup:/var/lib/standup "*) cp -R {volume} "$4" ;;
      "compose run --rm -T standup "*) shift 5; cd /; exec {program("setpriv")} \
        --reuid {uid} --regid {gid} --clear-groups sh {entrypoint} "$@" ;;
      *) exit 64 ;;
    esac
    """
    machine.write("bin/docker", docker).chmod(0o755)
    machine.env["PATH"] = f"{machine.home}/bin:{machine.env['PATH']}"
    machine.env["STANDUP_DB_PATH"] = str(volume / "standup.db")
    return volume


def test_the_documented_restore_gives_the_board_its_old_rows_in_files_of_its_own(machine, volume):
    server = Server(machine)
    ada = server.user()
    ada.post("before")
    server.stop()
    machine.run("sh", "-ec", snippet("deployment.md", "compose cp"))
    [backup] = machine.home.glob("standup-backup-*")
    backup.rename(machine.home / "standup-backup")
    server.start()
    ada.post("after")
    server.kill()
    assert (volume / "standup.db-wal").stat().st_size

    machine.run("sh", "-ec", snippet("deployment.md", "standup restore"))
    assert {path.stat().st_uid for path in volume.iterdir()} == {volume.stat().st_uid}
    server.start()
    assert list(ada.rows()) == ["before"]


def test_a_restore_from_a_folder_with_no_database_changes_nothing(machine, volume):
    log = machine.write(volume / "standup.db-wal", "recent writes")
    machine.write("standup-backup/notes.txt", "")
    result = machine.run("sh", "-ec", snippet("deployment.md", "standup restore"), check=False)
    assert result.returncode == 1
    assert "no standup.db" in result.stderr
    assert list(volume.iterdir()) == [log]

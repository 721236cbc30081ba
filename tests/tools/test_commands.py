"""`make up` and `make stack`."""

import os
import signal
import socket
import sys

import psutil
import pytest
from dotenv import dotenv_values

import sightword
from tests.servers import fetched
from tools import up
from tools.processes import LOOPBACK, Process, free_port, wait_until
from tools.stack import main


def test_secrets_are_written_once_and_kept_private(tmp_path):
    up.write_secrets(path := tmp_path / ".env")
    text = path.read_text()
    up.write_secrets(path)
    assert path.read_text() == text
    assert len(set(dotenv_values(path).values())) == len(up.SECRETS)
    assert path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "line",
    [
        "SIGHTWORD_API_KEY=mine",
        "export SIGHTWORD_API_KEY = 'mine'\r\n",
        "\ufeffSIGHTWORD_API_KEY=mine\n",
    ],
)
def test_a_users_own_settings_are_kept(tmp_path, line):
    (path := tmp_path / ".env").write_text(line, encoding="utf-8")
    up.write_secrets(path)
    values = dotenv_values(path, encoding="utf-8-sig")
    assert (set(values), values["SIGHTWORD_API_KEY"]) == (set(up.SECRETS), "mine")


def test_up_gives_compose_its_arguments_and_shows_no_secret(tmp_path, monkeypatch, capsys):
    (docker := tmp_path / "docker").write_text('#!/bin/sh\necho "$@" >> calls; echo 127.0.0.1:8000')
    docker.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(up, "ROOT", tmp_path)
    assert up.main(["--scale", "ingestion=3"]) == 0
    calls = (tmp_path / "calls").read_text().splitlines()
    assert calls[0] == "compose up --build --wait --scale ingestion=3"
    shown = capsys.readouterr().out
    assert "http://127.0.0.1:8000" in shown
    assert not any(secret in shown for secret in dotenv_values(tmp_path / ".env").values())


def test_stack_refuses_a_port_that_is_taken(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["stack", f"--folder={tmp_path}", f"--env-file={tmp_path}/e"])
    with socket.create_server((LOOPBACK, 0)) as taken:
        monkeypatch.setenv("SIGHTWORD_PORT", str(port := taken.getsockname()[1]))
        with pytest.raises(SystemExit, match=f"SIGHTWORD_PORT={port}: .*in use"):
            main()


def test_stack_takes_its_port_and_key_and_stops_everything(tmp_path, monkeypatch):
    for package in ("redis-server", "minio-server"):
        fetched(package)
    monkeypatch.chdir(up.ROOT)
    port, log = free_port(), tmp_path / "output.log"
    command = [
        sys.executable,
        "-m",
        "tools.stack",
        "--folder",
        tmp_path,
        "--env-file",
        tmp_path / "e",
    ]
    environment = {"SIGHTWORD_PORT": str(port), "SIGHTWORD_API_KEY": "a $key of mine"}
    with Process(command, log, environment, lambda: "Ctrl-C" in log.read_text()) as stack:
        with sightword.open(f"http://{LOOPBACK}:{port}", api_key="a $key of mine") as photos:
            assert photos.status().images == 0
        family = stack.family()
        sockets = [one for member in family for one in member.net_connections()]
        assert {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN} <= {LOOPBACK, "::1"}
        family[0].send_signal(signal.SIGTERM)
        wait_until(lambda: not stack.running, "the stack to stop")
        assert not [m for m in family if m.is_running() and m.status() != psutil.STATUS_ZOMBIE]
        assert stack.wait(1) == os.EX_OK

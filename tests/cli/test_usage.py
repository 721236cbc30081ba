import json
import os
import signal
import socket
import subprocess
import sys
import time
from typing import get_args

import pytest
from typer.testing import CliRunner

import sightword
from sightword.schema import MethodName, Settings
from sightword_cli.app import COMMANDS, app
from tests.transfer.folders import fill

COMMAND = [sys.executable, "-m", "sightword_cli"]


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.delenv("SIGHTWORD_URL", raising=False)
    monkeypatch.setenv("SIGHTWORD_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


def run(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_help_loads_nothing_heavy():
    line = [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "pydantic", "PIL", "rich"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_the_shared_options(command):
    text = run(command, "--help").output
    assert all(option in text for option in ("--data", "--url", "--collection", "--json"))


@pytest.mark.parametrize("command", ["train", "evaluate"])
def test_every_setting_is_an_option(command):
    text = "".join(run(command, "--help").output.split())
    assert all(f"--{name}" in text for name in Settings.model_fields)
    assert all(method in text for method in get_args(MethodName))


def test_an_option_beats_the_environment(data, monkeypatch):
    monkeypatch.setenv("SIGHTWORD_COLLECTION", "mine")
    status = json.loads(run("status", "--json").output)
    assert (status["name"], status["location"]) == ("mine", str(data))
    status = json.loads(run("--json", "status", "--data", f"{data}2", "--collection", "b").output)
    assert (status["name"], status["location"]) == ("b", f"{data}2")
    assert not data.exists()


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["add"], 2, "name a file"),
        (["add", ""], 1, "a path is empty"),
        (["export", ""], 1, "a path is empty"),
        (["search"], 2, "name an image"),
        (["search", "a.jpg", "--region", "1,2,3"], 2, "four numbers"),
        (["search", "a.jpg", "--region", "1,2,3,nan"], 1, "region"),
        (["search", "a.jpg", "--limit", "10001"], 1, "10000"),
        (["search", "a.jpg", "--mode", "near"], 1, "'match' or 'similar'"),
        (["list", "--filter", "price"], 1, "price"),
        (["compare", "a.jpg"], 2, "two pictures"),
        (["remove"], 2, "either ids or --filter"),
        (["edit", "a", "k"], 2, "KEY=VALUE"),
        (["train", "--words", "many"], 2, "auto or a whole number"),
        (["train", "--words", "0"], 1, "words"),
        (["drop", "--collection", ""], 2, "cannot be empty"),
        (["status", "--collection", "../x"], 1, "cannot name a collection"),
        (["status", "--url", "example"], 2, "http://"),
        (["evaluate", "absent.csv"], 1, "absent.csv cannot be read"),
    ],
)
def test_mistakes_are_explained(arguments, status, cause):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (status, "")
    assert cause in result.stderr


def test_a_server_that_is_down():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = run("status", "--json", "--url", f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert (result.exit_code, json.loads(result.stdout)["code"]) == (1, "unavailable")


def test_ctrl_c_loses_nothing(tmp_path, data):
    photos = fill(tmp_path / "photos", {f"{n}.jpg": n for n in range(70)})
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    with (
        subprocess.Popen([*COMMAND, "add", photos], **options) as adding,
        sightword.open(data) as c,
    ):
        while not c.status().pending and adding.poll() is None:
            time.sleep(0.01)
        os.killpg(adding.pid, signal.SIGINT)  # as a terminal does: to the children too
        errors = adding.communicate()[1]
    assert (adding.returncode, "Traceback" in errors) == (130, False), errors
    summary = json.loads(run("add", str(photos), "--json").stdout)
    assert (summary["added"] + summary["unchanged"], summary["failed"]) == (70, 0)

import json
import os
import signal
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from sightword_cli.app import app
from tests.transfer.folders import fill


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.delenv("SIGHTWORD_URL", raising=False)
    monkeypatch.setenv("SIGHTWORD_DATA", str(tmp_path / "data"))


def run(*arguments, status=0):
    result = CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_what_a_forced_sync_took_can_be_restored(tmp_path):
    run("add", card := fill(tmp_path / "card", {"a.jpg": 1, "b.jpg": 2}))
    (card / "b.jpg").unlink()
    fill(card, {"a.jpg": 3})
    for options in ([], ["--sync"]):
        refusal = run("add", card, *options, status=1)
        assert "--beside" in refusal and "--replace" not in refusal
    run("add", card, "--force", status=2)
    assert "1 replaced, 1 removed" in run("add", card, "--sync", "--force")

    assert "card/b.jpg" in run("list", "--missing")
    text = run("restore", "card/a.jpg", "card/b.jpg", "card/c.jpg", status=1)
    assert "2 restored" in text and "returns as card/a~" in text and "id card/c.jpg" in text
    run("add", card, "--sync")
    assert len(run("list").splitlines()) == 3


def test_watch_reports_each_sync_until_it_is_stopped(tmp_path):
    folder = fill(tmp_path / "p", {"a.jpg": 1})
    os.utime(folder / "a.jpg", (0, 0))
    command = [sys.executable, "-m", "sightword_cli", "add", folder, "--watch", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            assert json.loads(process.stdout.readline())["added"] == 1
            fill(folder, {os.fsdecode(b"caf\xe9.jpg"): 2})
            assert json.loads(process.stdout.readline())["added"] == 1
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130


def test_a_backup_that_lacks_an_original_fails_and_says_which(tmp_path):
    run("add", fill(tmp_path / "card", {"a.jpg": 1}))
    run("add", fill(tmp_path / "disk", {"b.jpg": 2}), "--in-place")
    assert "no original of 1 picture" in run("backup", tmp_path / "whole")
    next(tmp_path.glob("data/collections/*/images/*/*")).unlink()
    assert "the original of card/a.jpg is missing" in run("backup", tmp_path / "copy", status=1)

"""Nothing reports to a stranger, and no advice fetches a stranger's package."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]

# Ends at the runtime's import, so that a failure reports nothing either.
FIRST_USE = """
import os, sys
from sightword.meaning import towers

def stop_at_import(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        from huggingface_hub import constants
        print(os.environ.get("ORT_DISABLE_TELEMETRY"), constants.HF_HUB_DISABLE_TELEMETRY)
        sys.exit()

sys.addaudithook(stop_at_import)
towers.Towers("any", lambda part: {"dino": None}).of_picture(None, "dino")
"""


def lines_with(pattern):
    folders = ["benchmarks", "docs", "k8s", "services", "shared", "tools"]
    files = [*ROOT.glob("*.md"), *(f for folder in folders for f in (ROOT / folder).rglob("*"))]
    return [
        (file, line)
        for file in files
        if file.suffix in {".py", ".md", ".js", ".html", ".yaml", ".sh"}
        for line in file.read_text("utf-8").splitlines()
        if re.search(pattern, line)
    ]


def test_telemetry_is_off_before_the_runtime_and_the_hub_load():
    bare = {k: v for k, v in os.environ.items() if not re.search("TELEMETRY|DO_NOT_TRACK", k)}
    ended = subprocess.run([sys.executable, "-c", FIRST_USE], env=bare, capture_output=True)
    assert ended.stdout.split() == [b"1", b"True"], ended.stderr


def test_they_are_imported_only_after_the_package_that_turns_it_off():
    found = lines_with(r"^\s*(import|from) (onnxruntime|huggingface_hub)\b")
    assert found
    for file, line in found:
        if file.parent != ROOT / "shared/sightword/meaning":
            assert "sightword.meaning" in file.read_text("utf-8").partition(line)[0], file


def test_no_message_or_page_installs_the_project_by_its_name():
    assert lines_with(r"""\bsightword\[|\b(install|uv add)( -\S+)* ["'`]?sightword\b""") == []

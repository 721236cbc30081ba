"""As in a locked-down container: not root, with no home and nowhere to keep compiled code."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest

NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
PROGRAM = """
import io, os, sys, tempfile
import numpy as np
from PIL import Image
import sightword
from sightword.pictures.isolation import decode_apart

# A module in a folder that its user cannot write to, as those of an installed package are.
with tempfile.TemporaryDirectory() as folder:
    with open(f"{folder}/doubling.py", "w") as file:
        file.write("from sightword.runtime.kernels import kernel\\ndouble = kernel(lambda n: 2*n)")
    os.chmod(folder, 0o500)
    sys.path.append(folder)
    from doubling import double
    assert os.getuid() and double(21) == 42

Image.new("RGB", (40, 30)).save(picture := io.BytesIO(), "PNG")
assert decode_apart(picture.getvalue(), 512, "a.png").width == 40
with tempfile.TemporaryDirectory() as folder, sightword.open(folder) as collection:
    assert collection.status().images == 0
"""


def test_the_engine_starts_and_says_once_why_it_will_be_slow():
    environment = {"HOME": os.devnull, "PYTHONPATH": os.pathsep.join(sys.path)}
    options = {"env": environment, "cwd": "/", "capture_output": True, "text": True}
    options |= {} if os.getuid() else NOBODY
    # Root's own interpreter may lie in root's home.
    for python in (
        sys.executable,
        shutil.which("python3.{1}".format(*sys.version_info), path=os.defpath),
    ):
        with suppress(PermissionError):
            if (
                python
                and not subprocess.run(
                    [python, "-c", "import sightword, numba"], **options
                ).returncode
            ):
                break
    else:
        pytest.skip("no other user can run this installation")
    result = subprocess.run([python, "-c", PROGRAM], **options)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("set NUMBA_CACHE_DIR") == 1

"""What can be known of the images and the Compose file without a container engine."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sightword.runtime.settings import PREFIX, WorkerConfig
from sightword_api.settings import ServerSettings
from tests.servers import fetched
from tools import stack, up

pytestmark = pytest.mark.deployment

DOCKERFILE = up.ROOT / "services/Dockerfile"


def stages():
    """Each stage's instructions, after those of the stages that it builds on."""
    text = re.sub(r"\\\n\s*", "", DOCKERFILE.read_text())
    found = {}
    for word, rest in re.findall(r"^([A-Z]+) (.*)", text, re.MULTILINE):
        if word == "FROM":
            base, _, name = rest.split()
            found[name] = list(found.get(base, []))
        else:
            found[name].append((word, rest))
    return found


def compose_config(variables):
    program = next(fetched("docker-compose").parent.rglob("docker-compose"))
    command = [program, "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=up.ROOT, env=variables, capture_output=True, text=True)


@pytest.fixture(scope="module")
def compose():
    result = compose_config(secrets := up.new_secrets() | {"COMPOSE_PROFILES": "meaning"})
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)["services"], secrets


def test_compose_has_no_default_passwords():
    for name in set(up.SECRETS) - {"SIGHTWORD_READ_KEY"}:
        result = compose_config(up.new_secrets() | {name: ""})
        assert result.returncode
        assert f"{name} is missing a value: run make up" in result.stderr


def test_the_local_stack_reads_the_compose_file_as_compose_does(compose):
    services, secrets = compose
    for name, service in stack.compose_services(secrets).items():
        assert service["command"] == services[name]["command"]
        assert service["environment"] == services[name]["environment"]


def test_only_the_api_is_published_and_workers_can_be_scaled(compose):
    services, _ = compose
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    assert services["api"]["ports"][0]["host_ip"] == "127.0.0.1"
    for service in services.values():
        assert service["restart"] == "unless-stopped"
        assert service["healthcheck"]["test"]
        assert "container_name" not in service


def test_each_variable_is_one_that_a_service_reads(compose):
    fields = [*WorkerConfig.model_fields, *ServerSettings.model_fields, "models"]
    known = {PREFIX + field.upper() for field in fields}
    for name in stack.SERVICES:
        assert set(compose[0][name]["environment"]) <= known | {"HF_ENDPOINT", "HF_TOKEN"}
    for path in (up.ROOT / "k8s").rglob("*.yaml"):
        assert set(re.findall(rf"{PREFIX}\w+", path.read_text())) <= known


@pytest.mark.parametrize("name", stack.SERVICES)
def test_each_image_runs_its_service_and_not_as_root(compose, name):
    service = compose[0][name]
    last = dict(stages()[service["build"]["target"]])
    assert json.loads(last["CMD"]) == service["command"]
    assert last["USER"] == "10001:10001"


def test_the_command_that_compiles_the_kernels_runs():
    _, python, *arguments = dict(stages()["runtime"])["RUN"].split()
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
    assert (python, result.returncode, result.stderr) == ("python", 0, "")


def test_the_images_kernels_do_not_depend_on_the_builders_model_of_processor():
    """The key is what numba files compiled code under."""
    code = "import numba; print(*numba.njit(lambda: 0).targetctx.codegen().magic_tuple()[1:])"
    command = [up.ROOT / "services/portable.sh", sys.executable, "-c", code]
    assert subprocess.check_output(command, text=True).split() in (["x86-64-v3"], ["generic"])
    assert dict(stages()["api"])["ENTRYPOINT"] == '["portable"]'


def test_only_the_profile_brings_in_the_model(compose):
    def extras(services):
        built = {name: one["build"] for name, one in services.items() if "build" in one}
        return {name for name, b in built.items() if "meaning" in str(b.get("args"))}

    plain = json.loads(compose_config(up.new_secrets()).stdout)["services"]
    assert (extras(plain), "embedder" in plain) == (set(), False)
    assert extras(compose[0]) == {"api", "trainer", "embedder"}


def test_the_dockerfile_passes_its_linter():
    hadolint = Path(sys.executable).with_name("hadolint")
    result = subprocess.run([hadolint, DOCKERFILE], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")


def test_the_install_commands_work_in_a_clean_environment(tmp_path):
    (source := tmp_path / "source").mkdir()
    sent = re.findall(r"^!(.*)", (up.ROOT / ".dockerignore").read_text(), re.MULTILINE)
    for word, rest in stages()["build"]:
        if word == "COPY":
            for name in rest.split()[:-1]:
                assert name in sent
                copy = shutil.copytree if (up.ROOT / name).is_dir() else shutil.copy
                copy(up.ROOT / name, source / name)
        elif word == "ARG":
            arguments = dict([rest.split("=")])
        elif word == "RUN":
            command = re.sub(r"--mount=\S+", "", rest).replace("/opt/", f"{tmp_path}/")
            path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
            subprocess.run(
                command,
                shell=True,
                check=True,
                cwd=source,
                env=os.environ | {"PATH": path, "PIP_COMPILE": "0", "PYTHONPATH": ""} | arguments,
            )
    shutil.rmtree(source)

    def python(*arguments):
        command = [tmp_path / "sightword/bin/python", *arguments]
        return subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True)

    # Each gets as far as its settings, so all that it imports is installed.
    for name in stack.SERVICES:
        assert python("-m", f"sightword_{name}").stderr.startswith(f"sightword_{name}: ")
    assert python("-c", "import sightword_api.app, sightword.backends.celery").stderr == ""
    assert list(tmp_path.glob("sightword/lib/*/site-packages/sightword_api/page/*.html"))

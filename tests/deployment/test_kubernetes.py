"""The manifests, judged by a real API server on loopback. No pod runs."""

import json
import re
import secrets
import shutil
import subprocess

import pytest
import yaml
from Crypto.PublicKey import RSA

from sightword.backends.celery.queues import queue_of
from sightword.runtime.settings import PREFIX, StackConfig
from tests.servers import fetched
from tools import up
from tools.processes import LOOPBACK, Process, free_port
from tools.servers import answers
from tools.stack import SERVICES

pytestmark = pytest.mark.deployment

PACKAGES = ("kubernetes-server", "kubernetes-client", "etcd")
# Stands in for KEDA's own definition, so the API server does not check a ScaledObject's fields.
SCALED_OBJECTS = """
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: scaledobjects.keda.sh}
spec:
  group: keda.sh
  scope: Namespaced
  names: {kind: ScaledObject, plural: scaledobjects}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
"""


@pytest.fixture(scope="module")
def kubectl(tmp_path_factory):
    programs, folder = fetched(*PACKAGES), tmp_path_factory.mktemp("kubernetes")
    clients, peers = (f"http://{LOOPBACK}:{free_port()}" for _ in range(2))
    port, token = free_port(), secrets.token_hex(16)
    (tokens := folder / "tokens.csv").write_text(f"{token},test,test,system:masters\n")
    (key := folder / "accounts.key").write_bytes(RSA.generate(2048).export_key())
    server = {
        "server": f"https://{LOOPBACK}:{port}",
        "certificate-authority": str(folder / "apiserver.crt"),
    }
    config = {
        "clusters": [{"name": "test", "cluster": server}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    (kubeconfig := folder / "kubeconfig").write_text(json.dumps(config))

    def run(*arguments, input=""):
        command = [programs / "kubectl", f"--kubeconfig={kubeconfig}", *arguments]
        options = {"env": {"HOME": str(folder)}, "capture_output": True, "text": True}
        return subprocess.run(command, input=input, timeout=120, **options)

    etcd = [
        *(programs / "etcd", f"--data-dir={folder / 'etcd'}"),
        *(f"--listen-client-urls={clients}", f"--advertise-client-urls={clients}"),
        *(f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}"),
        f"--initial-cluster=default={peers}",
    ]
    api = [
        *(programs / "kube-apiserver", f"--etcd-servers={clients}", f"--cert-dir={folder}"),
        *(f"--bind-address={LOOPBACK}", f"--advertise-address={LOOPBACK}", f"--secure-port={port}"),
        *("--endpoint-reconciler-type=none", f"--token-auth-file={tokens}"),
        *(f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"),
        *("--service-account-issuer=test", "--service-cluster-ip-range=10.0.0.0/24"),
    ]
    with (
        Process(etcd, folder / "etcd.log", {}, lambda: answers(f"{clients}/health")),
        Process(api, folder / "api.log", {}, lambda: not run("get", "--raw=/readyz").returncode),
    ):
        run("apply", "-f", up.ROOT / "k8s/base/namespace.yaml").check_returncode()
        run("apply", "-f", "-", input=SCALED_OBJECTS).check_returncode()
        run("wait", "--for=condition=Established", "crd/scaledobjects.keda.sh")
        yield run


@pytest.fixture(scope="module")
def build(kubectl, tmp_path_factory):
    folder = tmp_path_factory.mktemp("manifests") / "k8s"
    shutil.copytree(up.ROOT / "k8s", folder, ignore=shutil.ignore_patterns("secrets.env"))
    up.write_secrets(folder / "base/secrets.env")

    def built(variant, *components):
        if components:
            (folder / variant).mkdir()
            listed = [f"../components/{component}" for component in components]
            overlay = {"namespace": "sightword", "resources": ["../base"], "components": listed}
            (folder / variant / "kustomization.yaml").write_text(json.dumps(overlay))
        result = kubectl("kustomize", folder / variant)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout

    return built


@pytest.fixture(scope="module", params=["base", "ingress", "keda", "external", "role", "meaning"])
def manifests(request, build):
    return build("base" if request.param == "base" else f"overlays/{request.param}")


def dry_run(kubectl, text):
    return kubectl("apply", "--dry-run=server", "--warnings-as-errors", "-f", "-", input=text)


def of_kind(text, *kinds):
    return {o["metadata"]["name"]: o for o in yaml.safe_load_all(text) if o["kind"] in kinds}


def pods(text, kinds=("Deployment", "StatefulSet")):
    return {name: o["spec"]["template"] for name, o in of_kind(text, *kinds).items()}


def fields(node):
    """Every key and value, at any depth."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        yield key, value
        if isinstance(value, dict | list):
            yield from fields(value)


def test_the_api_server_accepts_them(kubectl, manifests):
    result = dry_run(kubectl, manifests)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true", "PodSecurity"),
        ("readinessProbe", "readynessProbe", "unknown field"),
    ],
)
def test_the_api_server_would_notice_a_fault(kubectl, build, right, wrong, complaint):
    result = dry_run(kubectl, build("base").replace(right, wrong))
    assert result.returncode
    assert complaint in result.stderr


def test_every_secret_and_config_map_that_they_name_exists(manifests):
    kinds = {"secret": of_kind(manifests, "Secret"), "configMap": of_kind(manifests, "ConfigMap")}
    references = 0
    for field, value in fields(list(yaml.safe_load_all(manifests))):
        for kind, existing in kinds.items():
            if field in (f"{kind}Ref", f"{kind}KeyRef", f"{kind}Name", kind):
                reference = value if isinstance(value, dict) else {"name": value}
                data = existing[reference.get("name") or reference["secretName"]]["data"]
                assert "key" not in reference or data[reference["key"]]
                references += 1
    assert references >= 12


def test_every_service_gets_its_required_settings(manifests):
    (settings,) = of_kind(manifests, "ConfigMap").values()
    required = {PREFIX + n.upper() for n, f in StackConfig.model_fields.items() if f.is_required()}
    for name, pod in pods(manifests, ["Deployment"]).items():
        (container,) = pod["spec"]["containers"]
        given = {variable["name"] for variable in container["env"]} | set(settings["data"])
        assert given >= required
        assert ("SIGHTWORD_API_KEY" in given) == (name == "api")


def test_every_pod_has_probes_and_resources_and_every_selector_a_pod(manifests):
    for pod in pods(manifests).values():
        (container,) = pod["spec"]["containers"]
        assert {"livenessProbe", "readinessProbe", "resources"} <= set(container)
        ports = {port["name"] for port in container["ports"]}
        assert {value["port"] for key, value in fields(container) if key == "httpGet"} <= ports
    labels = [pod["metadata"]["labels"].items() for pod in pods(manifests).values()]
    for key, value in fields(list(yaml.safe_load_all(manifests))):
        if key in ("selector", "podSelector") and "matchExpressions" not in value:
            assert any(value.get("matchLabels", value).items() <= pod for pod in labels)


def test_keda_watches_the_queues_that_the_workers_use(build):
    scaled = of_kind(build("overlays/keda"), "ScaledObject")
    assert set(scaled) == {"ingestion", "trainer", "indexer", "backfill"}
    for name, scaler in scaled.items():
        assert scaler["spec"]["scaleTargetRef"]["name"] == name
        assert scaler["spec"]["triggers"][0]["metadata"]["listName"] == queue_of(name)


def test_keda_follows_a_redis_of_ones_own(build):
    text = build("everything", "external", "role", "ingress", "meaning", "keda")
    for scaler in of_kind(text, "ScaledObject").values():
        trigger = scaler["spec"]["triggers"][0]["metadata"]
        assert [trigger[key] for key in ("address", "databaseIndex", "enableTLS")] == [
            *("redis.example.com:6380", "0", "true")
        ]
    assert of_kind(text, "Ingress")["api"]["spec"]["ingressClassName"]


def test_a_new_pod_starts_with_the_kernels_of_its_own_image(manifests):
    folder = re.search(r"NUMBA_CACHE_DIR=(\S+)", (up.ROOT / "services/Dockerfile").read_text())[1]
    for pod in pods(manifests, ["Deployment"]).values():
        (first,), (main,) = pod["spec"]["initContainers"], pod["spec"]["containers"]
        (copy,) = first["volumeMounts"]
        assert first["image"] == main["image"]
        assert first["command"] == ["cp", "-R", f"{folder}/.", copy["mountPath"]]
        assert {"name": copy["name"], "mountPath": folder} in main["volumeMounts"]


def test_only_its_component_brings_in_the_model(build):
    def with_the_model(text):
        running = {
            n: o for n, o in of_kind(text, "Deployment").items() if o["spec"].get("replicas", 1)
        }
        return {name for name, one in running.items() if "0-meaning" in str(one)}, set(running)

    assert with_the_model(build("base")) == (set(), set(SERVICES) - {"embedder"})
    assert with_the_model(build("overlays/meaning")) == (
        {"api", "trainer", "embedder"},
        {*SERVICES},
    )


def test_with_a_role_no_pod_gets_a_key(build):
    text = build("overlays/role")
    assert "S3_SECRET_KEY" not in str(pods(text))
    assert [
        one["data"]["SIGHTWORD_S3_ACCESS_KEY"] for one in of_kind(text, "ConfigMap").values()
    ] == [""]


def test_the_external_overlay_runs_no_server_of_its_own(build):
    text = build("overlays/external")
    assert set(of_kind(text, "StatefulSet", "Service")) == {"api"}
    assert "minio:9000" not in text

import math
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sightword.errors import InvalidRequest
from sightword.runtime.threads import cores, cpu_quota, promptly
from tools.up import ROOT

V1 = "cpu,cpuacct/cpu.cfs_"


def test_results_come_in_order_and_errors_come_through():
    assert list(promptly(lambda n: n * n, range(9))) == [n * n for n in range(9)]
    with pytest.raises(ZeroDivisionError):
        list(promptly(lambda n: 1 / n, [1, 0]))


def test_two_pieces_run_at_once():
    both = threading.Barrier(2, timeout=30)
    assert sorted(promptly(lambda _: both.wait(), "ab")) == [0, 1]


def test_a_caller_does_not_wait_for_busy_helpers():
    threads = max(2, cores())  # another caller, and every helper
    busy, released = threading.Barrier(threads + 1, timeout=30), threading.Event()

    def occupy(_):
        busy.wait()
        released.wait(30)

    with ThreadPoolExecutor(1) as other:
        other.submit(list, promptly(occupy, range(threads)))
        busy.wait()
        workers = set(promptly(lambda _: threading.get_ident(), "abc"))
        released.set()
    assert workers == {threading.get_ident()}


@pytest.mark.parametrize(
    ("group", "files", "quota"),
    [
        ("0::/", {"cpu.max": "150000 100000"}, 1.5),
        ("0::/", {"cpu.max": "max 100000"}, math.inf),
        ("0::/pod/one", {"pod/cpu.max": "50000 100000", "pod/one/cpu.max": "max 100000"}, 0.5),
        ("2:cpu,cpuacct:/hidden", {f"{V1}quota_us": "300000", f"{V1}period_us": "100000"}, 3),
        ("2:cpu,cpuacct:/", {f"{V1}quota_us": "-1", f"{V1}period_us": "100000"}, math.inf),
        ("0::/", {}, math.inf),
    ],
)
def test_a_containers_quota_is_read(tmp_path, group, files, quota):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in {**files, "proc/self/cgroup": group}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cpu_quota(tmp_path) == quota


def test_the_quota_and_the_setting_size_the_pools(monkeypatch):
    monkeypatch.delenv("SIGHTWORD_THREADS", raising=False)
    monkeypatch.setattr("sightword.runtime.threads.cpu_quota", lambda: 0.5)
    assert cores() == 1
    monkeypatch.setenv("SIGHTWORD_THREADS", "5")
    assert cores() == 5
    monkeypatch.setenv("SIGHTWORD_THREADS", "many")
    with pytest.raises(InvalidRequest, match="SIGHTWORD_THREADS"):
        cores()


def test_no_pool_counts_the_cores_for_itself():
    source = [path for top in ("shared", "services") for path in (ROOT / top).rglob("*.py")]
    counting = r"cpu_count|sched_getaffinity|PoolExecutor\((\)|thread_name)"
    found = {path.name for path in source if re.search(counting, path.read_text())}
    assert found - {"child.py"} == {"threads.py"}  # that one only allows for libraries' stacks

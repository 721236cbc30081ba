"""The rounds of a chaos run: load, a fault, recovery. Then the audit."""

import itertools
import random
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sightword.errors import Unavailable
from tools.chaos import audit, fragile
from tools.chaos.load import Picture, Writer
from tools.processes import Process
from tools.stack import Stack

SCALE = {"api": 2, "ingestion": 2, "indexer": 2}
WRITERS = 4
RECOVERY_SECONDS = 30
# In turn. A short run gets the first few. A restarted Redis is empty, like a wiped one, but has
# also dropped its connections.
FAULTS = [
    ("kill", "ingestion"),
    ("kill", "minio"),
    ("pause", "indexer"),
    ("kill", "redis"),
    ("kill", "trainer"),
    ("kill", "api"),
    ("kill", "backfill"),
    ("wipe", "redis"),
    ("poison", "ingestion"),
    ("kill", "indexer"),
    ("pause", "minio"),
    ("pause", "ingestion"),
    ("pause", "redis"),
    ("pause", "trainer"),
    ("pause", "api"),
    ("pause", "backfill"),
]


def chaotic_stack(folder: Path, variables: Mapping[str, str]) -> Stack:
    """With two replicas of most services. `variables` need a short SIGHTWORD_GRACE_SECONDS."""
    stack = Stack(folder, variables, **SCALE)
    for worker in stack.replicas["ingestion"]:
        fragile.weaken(worker, "ingestion")
    return stack


@dataclass
class Findings:
    operations: Counter[str] = field(default_factory=Counter)
    recoveries: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    violations: list[str] = field(default_factory=list)
    live: int = 0
    gone: int = 0
    erased_after: float | None = None  # seconds after the last write


class Chaos:
    """`stack` comes from `chaotic_stack`."""

    def __init__(self, stack: Stack, seed: int, longest_pause: float) -> None:
        self.stack, self.random, self.longest_pause = stack, random.Random(seed), longest_pause
        self.findings = Findings()
        self.replicas = [stack.open(f"chaos-{seed}", n) for n in range(SCALE["api"])]
        self._outages, self._store_is_away = 0, False
        self.canary, *self.writers = (
            Writer(f"{seed}-{n}", self.replicas, self._store_outages) for n in range(1 + WRITERS)
        )

    def run(self, operations: int, faults: int, tell: Callable[[str], None] = print) -> Findings:
        try:
            self.canary.retrain()
            self.canary.add(8)
            self.canary.finish()
            for replica in self.replicas:  # one that has never loaded an index has none to serve
                replica.search(Picture("", 0).data)
            share = -(-operations // (faults * WRITERS))
            for number, fault in zip(range(faults), itertools.cycle(FAULTS)):
                inflict = self._poison if fault[0] == "poison" else partial(self._round, *fault)
                seconds = inflict(share)
                tell(f"{number + 1}/{faults}: {' '.join(fault)}; work resumed in {seconds:.1f} s")
            self._audit()
        finally:
            for replica in self.replicas:
                replica.close()
        return self.findings

    def _round(self, action: str, service: str, share: int) -> float:
        with ThreadPoolExecutor(WRITERS) as pool:
            running = [pool.submit(writer.run, share) for writer in self.writers]
            if retraining := service in ("trainer", "backfill") or self.random.random() < 0.15:
                self.canary.retrain()
            time.sleep(self.random.uniform(0.1, 1.0))
            target = self._target(service)
            with self._fault(action, target):
                longest = self.longest_pause if action == "pause" else 1.0
                self._search_for(self.random.uniform(0, longest), target)
            healed = time.monotonic()
            # The log is applied in order, so this write is done only once all before it are.
            if retraining:
                self.canary.finish()
            self.canary.add(1)
            self.canary.finish()
            seconds = time.monotonic() - healed
            target.wait_ready()
            for writer in running:
                writer.result()
        self.findings.recoveries[f"{action} {service}"].append(seconds)
        if seconds > RECOVERY_SECONDS:
            self.findings.violations.append(f"{action} {service}: work took {seconds:.0f} s")
        if ended := [process.name for process in self.stack if not process.running]:
            raise ChildProcessError(f"after {action} {service}, {', '.join(ended)} ended")
        return seconds

    def _poison(self, share: int) -> float:
        """One picture kills each worker that takes it, while the writers go on."""
        workers, start = self.stack.replicas["ingestion"], time.monotonic()
        with ThreadPoolExecutor(1 + WRITERS) as pool:
            running = [pool.submit(writer.run, share) for writer in self.writers]
            fatal, deaths = pool.submit(self.canary.add_fatal), 0
            while wait([fatal], timeout=0.2).not_done:
                for worker in (worker for worker in workers if not worker.running):
                    deaths += 1
                    worker.start()
            seconds = time.monotonic() - start
            for task in (fatal, *running):
                task.result()
        for worker in workers:
            worker.wait_ready()
        self.findings.recoveries["a fatal picture"].append(seconds)
        if not deaths:
            self.findings.violations.append("the fatal picture killed no worker")
        return seconds

    def _target(self, service: str) -> Process:
        servers = {"redis": self.stack.redis, "minio": self.stack.minio}
        return servers.get(service) or self.random.choice(self.stack.replicas[service])

    @contextmanager
    def _fault(self, action: str, target: Process) -> Iterator[None]:
        """Nothing helps but what an operator's platform does: it starts a dead process again."""
        self._store_is_away = target is self.stack.minio
        self._outages += self._store_is_away
        if action == "wipe":
            with self.stack.redis.client() as redis:
                redis.flushall()
            yield
            return
        inflict, heal = {
            "kill": (target.kill, target.start),
            "pause": (target.pause, target.resume),
        }[action]
        inflict()
        try:
            yield
        finally:
            heal()

    def _store_outages(self) -> int | None:
        """How many there have been; None during one. It lasts until the next round begins."""
        return None if self._store_is_away else self._outages

    def _search_for(self, seconds: float, target: Process) -> None:
        """Every replica that is not itself the target must answer throughout."""
        deadline = time.monotonic() + seconds
        pairs = zip(self.stack.replicas["api"], self.replicas, strict=True)
        spared = [replica for process, replica in pairs if process is not target]
        while True:
            for replica in spared:
                try:
                    if not replica.search(Picture("", 0).data, limit=1):
                        self.findings.violations.append(f"no hits without {target.name}")
                except Unavailable as error:
                    self.findings.violations.append(f"no search without {target.name}: {error}")
                self.findings.operations["searches"] += 1
            if time.monotonic() > deadline:
                return
            time.sleep(0.5)

    def _audit(self) -> None:
        findings, writers = self.findings, [self.canary, *self.writers]
        for writer in writers:
            writer.finish()
            findings.operations += writer.counts
            findings.violations += writer.violations
        written = time.monotonic()
        live = {id: picture for writer in writers for id, picture in writer.live.items()}
        gone = [picture for writer in writers for picture in writer.gone]
        findings.live, findings.gone = len(live), len(gone)
        self._await_erasure(audit.Traces(gone), written)
        # The same search must find what is still there, or its finding nothing would mean nothing.
        kinds = set().union(*audit.Traces(list(live.values())).found_in(self.stack).values())
        if unseen := {"file", "note", "digest", "preview", "descriptor_steps"} - kinds:
            findings.violations.append(f"the erasure check is blind to {sorted(unseen)}")
        # After clean-up, which must have spared all this.
        for replica in self.replicas:
            findings.violations += audit.differences(replica, live, self.canary.fatal)
        if (report := self.replicas[0].check()).repaired or report.lost:
            findings.violations.append(f"check found damage: {report}")

    def _await_erasure(self, traces: audit.Traces, written: float) -> None:
        """Clean-up must run by itself, within two grace periods and the time its work takes."""
        grace = float(self.stack.variables["SIGHTWORD_GRACE_SECONDS"])
        time.sleep(max(0, written + 1.5 * grace - time.monotonic()))
        while True:
            waited = time.monotonic() - written
            if not (found := traces.found_in(self.stack)):
                self.findings.erased_after = waited
                return
            if waited > 2 * grace + RECOVERY_SECONDS:
                left = (f"not erased: {sorted(kinds)} in {name}" for name, kinds in found.items())
                self.findings.violations += left
                return
            time.sleep(grace / 4)

"""Random writes, steps and crashes, by two processes, against a dictionary."""

import tempfile
from contextlib import suppress

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule

from sightword.schema import Edit
from tests.driving import SMALL, Crash, Driven, upload
from tests.samples import jpeg

ids = st.sampled_from("abcdefghijkl")
seeds = st.integers(0, 5)
metadata = st.none() | st.fixed_dictionaries({"n": st.integers(0, 2)})
process = st.integers(0, 1)


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.processes = [Driven(self.folder.name), Driven(self.folder.name)]
        self.pictures = {}  # id -> (seed, metadata), oldest first
        self.expected = {}  # job id -> statuses
        self.stale = []  # work that was planned long ago

    @rule(
        adds=st.lists(st.tuples(ids, seeds, metadata, st.booleans()), min_size=1, max_size=4),
        by=process,
    )
    def add(self, adds, by):
        uploads = [
            upload(seed, id, metadata=data, replace=replace) for id, seed, data, replace in adds
        ]
        job = self.processes[by].collection.submit_images(uploads)
        self.expected[job.id] = [self._add(*add) for add in adds]

    def _add(self, id, seed, data, replace):
        old_seed, old_data = self.pictures.get(id, (None, {}))
        if old_seed not in (None, seed) and not replace:
            return "failed"
        if replace:
            self.pictures.pop(id, None)
        self.pictures[id] = (seed, old_data if data is None else data)
        if old_seed == seed:
            return "unchanged" if data in (None, old_data) else "updated"
        return "added" if old_seed is None else "replaced"

    @rule(id=ids, seed=seeds)
    def add_enough_to_merge(self, id, seed):
        for letter in "stuvwxyz":
            self.add([(id + letter, seed, None, False)], 0)
            self.processes[0].drain("ingest", "index")

    @rule(gone=st.lists(ids, min_size=1, max_size=4), by=process)
    def remove(self, gone, by):
        job = self.processes[by].collection.submit_removals(gone)
        self.expected[job.id] = ["removed" if self.pictures.pop(id, 0) else "failed" for id in gone]

    @rule(id=ids, n=st.integers(0, 2), by=process)
    def edit(self, id, n, by):
        job = self.processes[by].collection.submit_edits([Edit(id=id, metadata={"n": n})])
        self.expected[job.id] = ["failed"]
        if id in self.pictures:
            self.expected[job.id] = [self._add(id, self.pictures[id][0], {"n": n}, False)]

    @rule(words=st.sampled_from(["auto", 1, 9]))
    def train(self, words):
        self.processes[0].task("train", settings={"words": words})

    @rule(kind=st.sampled_from(["compact", "check"]))
    def tidy(self, kind):
        self.processes[0].task(kind)

    @rule(
        choices=st.lists(st.integers(0, 9), min_size=1, max_size=4),
        by=process,
        writes=st.integers(0, 20),
    )
    def work_until_killed(self, choices, by, writes):
        worker = self.processes[by]
        worker.store.crash_after(writes)
        with suppress(Crash):
            for choice in choices:
                if planned := worker.plan():
                    self.stale += planned
                    worker.run(planned[choice % len(planned)])
        self.processes[by] = Driven(self.folder.name)

    @rule(by=process)
    def redeliver(self, by):
        while self.stale:
            self.processes[by].run(self.stale.pop())

    @rule(by=process)
    def agrees(self, by):
        self.processes[by].drain()
        reader = self.processes[1 - by]
        collection = reader.collection
        found = [(record.id, record.metadata) for record in collection.records()]
        assert found == [(id, data) for id, (_, data) in self.pictures.items()]
        for job, statuses in self.expected.items():
            assert [outcome.status for outcome in collection.job(job).results] == statuses
        self.expected.clear()
        for seed in range(0, 6, 2):
            assert reader.finds(seed) == {id for id, (s, _) in self.pictures.items() if s == seed}
        keyed = any(data for _, data in self.pictures.values())  # or the filter is refused
        filtered = collection.search(jpeg(0, SMALL), filter={"n": 1}, limit=100) if keyed else []
        assert {hit.id for hit in filtered} == {
            i for i, (_, d) in self.pictures.items() if d == {"n": 1}
        }
        for id, (seed, _) in self.pictures.items():
            assert collection.read(id) == jpeg(seed, SMALL)
            assert collection.read(id, "preview")

    def teardown(self):
        self.agrees(0)
        for process in self.processes:
            process.library.close()
        self.folder.cleanup()


TestMachine = Machine.TestCase
# Shrinking a failure would take longer than the whole suite.
TestMachine.settings = settings(max_examples=12, stateful_step_count=20, phases=[Phase.generate])

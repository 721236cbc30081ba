"""`make chaos`: run the stack under load and faults, and audit what it holds afterwards."""

import argparse
import shutil
import signal
import statistics
import sys
import tempfile
from functools import partial
from pathlib import Path

from tools.chaos.run import FAULTS, Chaos, Findings, chaotic_stack

GRACE_SECONDS = 20  # clean-up runs all the time, and races with the faults
LONGEST_PAUSE = 12  # seconds: past a lease, and past the time that a write may stall


def report(findings: Findings) -> None:
    print("\n| fault | times | median recovery | longest |\n| --- | --- | --- | --- |")
    for fault, seconds in sorted(findings.recoveries.items()):
        median = statistics.median(seconds)
        print(f"| {fault} | {len(seconds)} | {median:.1f} s | {max(seconds):.1f} s |")
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in findings.operations.most_common())
    print(f"\n{findings.operations.total():,} operations: {kinds}.")
    print(f"{findings.live:,} pictures must remain, and {findings.gone:,} must be erased.")
    if findings.erased_after is not None:
        print(f"No trace of those was left {findings.erased_after:.0f} s after the last write.")
    print(f"{len(findings.violations)} violations.", *findings.violations[:50], sep="\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operations", type=int, default=10_000)
    parser.add_argument("--faults", type=int, default=6 * len(FAULTS))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", action="store_true", help="keep the data and logs of a pass too")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="sightword-chaos-"))
    print(f"Data and logs are in {folder}.", flush=True)
    with chaotic_stack(folder, {"SIGHTWORD_GRACE_SECONDS": str(GRACE_SECONDS)}) as stack:
        chaos = Chaos(stack, options.seed, LONGEST_PAUSE)
        findings = chaos.run(options.operations, options.faults, partial(print, flush=True))
    report(findings)
    if not findings.violations and not options.keep:
        shutil.rmtree(folder)
    return bool(findings.violations)


if __name__ == "__main__":
    sys.exit(main())

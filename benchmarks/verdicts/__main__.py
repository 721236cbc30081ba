"""How far verdicts and confidences can be trusted.

    python -m benchmarks.verdicts report [--before CHECKOUT] [--keep DIR]
    python -m benchmarks.verdicts fit [--keep DIR]

`report` asks the half of the questions that is never fitted on. `fit` asks the other half, and
rewrites the judge's weights. `--keep` names a folder for the pictures and collections, which later
runs use again.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.verdicts import fitting, reporting


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", choices=["report", "fit"])
    parser.add_argument("--before", type=Path, help="a checkout of release 0.2.0")
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (options.keep or Path(temporary)).resolve()
        if options.command == "fit":
            fitting.fit_anew(folder)
        else:
            reporting.report(folder, options.before)


if __name__ == "__main__":
    main()

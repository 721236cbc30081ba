"""Copy the stack's bucket to a data folder while the services run, or such a folder back.

It reads the same settings as the services. A copy that was cut short goes on where it stopped.
"""

import argparse
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from sightword.backends.celery.agenda import Agenda
from sightword.backends.celery.library import open_store
from sightword.errors import SightwordError
from sightword.runtime.settings import StackConfig
from sightword.steps import backup, schedule
from sightword.storage.folder import FolderStore


def transfer(action: str, folder: Path) -> backup.Backup:
    with tempfile.TemporaryDirectory() as cache:  # the services' own may be another user's
        config = StackConfig.load().model_copy(update={"cache": Path(cache)})
        with closing(open_store(config)) as bucket:
            if action == "save":
                return backup.copy(bucket, FolderStore(folder))
            made = backup.copy(FolderStore(folder), bucket)
            Agenda(bucket).add(*schedule.collection_ids(bucket))
            return made


def main() -> None:
    parser = argparse.ArgumentParser("python -m sightword.backends.celery.backup", None, __doc__)
    parser.add_argument("action", choices=["save", "restore"])
    parser.add_argument("folder", type=Path)
    try:
        made = transfer(**vars(parser.parse_args()))
    except SightwordError as error:
        sys.exit(str(error))
    print(f"Collections copied: {len(made.collections):,}")
    if made.faults:
        sys.exit("\n".join(made.faults))


if __name__ == "__main__":
    main()

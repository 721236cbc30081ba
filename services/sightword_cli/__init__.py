"""The `sightword` command.

Commands import the library inside their bodies, so that `--help` loads none of it.
"""

from sightword_cli.app import main

__all__ = ["main"]

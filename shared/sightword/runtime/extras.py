"""What to tell a user who lacks an optional part."""


def how_to_install(extra: str) -> str:
    """Never by the project's name, which on a package index may be a stranger's."""
    return f'run `pip install ".[{extra}]"` in your clone of Sightword'

from tests.samples import jpeg


def fill(folder, files):
    """`files` maps each path to its bytes, or to the seed of a picture."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(jpeg(content) if isinstance(content, int) else content)
    return folder


def counts(summary):
    names = ("added", "replaced", "updated", "unchanged", "removed", "skipped", "failed")
    return {name: getattr(summary, name) for name in names if getattr(summary, name)}


def contents(collection):
    return {record.id: record.metadata for record in collection.records()}

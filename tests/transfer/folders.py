import io
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from PIL import ExifTags, Image

from tests.samples import jpeg, synthetic


def fill(folder, files):
    """`files` maps each path to its bytes, or to the seed of a picture."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(jpeg(content) if isinstance(content, int) else content)
    return folder


def counts(summary):
    names = ("added", "replaced", "updated", "moved", "unchanged", "removed", "skipped", "failed")
    return {name: getattr(summary, name) for name in names if getattr(summary, name)}


def contents(collection):
    return {record.id: record.metadata for record in collection.records()}


def missing(collection):
    return {record.id: record.metadata for record in collection.records(missing=True)}


def animation(*seeds, format="GIF"):
    first, *rest = (Image.fromarray(synthetic(seed, (64, 48))).quantize(64) for seed in seeds)
    first.save(file := io.BytesIO(), format, save_all=True, append_images=rest)
    return file.getvalue()


def retagged(data, orientation=1, artist="someone"):
    """A JPEG with another header, and the same pixels."""
    exif = Image.Exif()
    exif.update({ExifTags.Base.Orientation: orientation, ExifTags.Base.Artist: artist})
    segment = exif.tobytes()
    return data[:2] + b"\xff\xe1" + (len(segment) + 2).to_bytes(2) + segment + data[2:]


class Killed(BaseException):
    pass


@contextmanager
def killed_after(lines):
    """Stops the moving after so many lines of its code. No handler of it catches this."""

    def trace(frame, event, _):
        nonlocal lines
        if not Path(frame.f_code.co_filename).name.startswith("spares"):
            return None
        lines -= event == "line"
        if lines < 0:
            raise Killed
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        with suppress(Killed):
            yield
    finally:
        sys.settrace(before)

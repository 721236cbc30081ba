"""Work on a whole collection, and following any job."""

from flask import Blueprint, Response

from sightword.schema import Job, Settings, Task
from sightword_api import waiting
from sightword_api.admission import slow
from sightword_api.callers import Right
from sightword_api.messages import Comparing, Grouping, Waiting
from sightword_api.openapi import operation
from sightword_api.routes import COLLECTION
from sightword_api.service import collection, share

routes = Blueprint("jobs", __name__, url_prefix=COLLECTION)


def _submit(name: str, task: Task, options: Waiting) -> Response:
    return waiting.accepted(name, collection(name).submit_task(task), options)


@routes.post("/train")
@slow
@operation("Jobs", Job, later=True)
def train(name: str, query: Waiting, json: Settings) -> Response:
    """Retrain, with the given settings changed. They hold for later retraining too."""
    return _submit(name, Task(kind="train", settings=json.model_dump(exclude_unset=True)), query)


@routes.post("/duplicates")
@slow
@operation("Jobs", Job, Right.REPORTS, later=True)
def find_duplicates(name: str, query: Waiting, json: Comparing) -> Response:
    """Find groups of copies. Nothing is deleted."""
    return _submit(name, Task(kind="duplicates", against=json.against), query)


@routes.post("/clusters")
@slow
@operation("Jobs", Job, Right.REPORTS, later=True)
def find_clusters(name: str, query: Waiting, json: Grouping) -> Response:
    """Sort the pictures into visual groups."""
    return _submit(name, Task(kind="clusters", groups=json.groups), query)


@routes.post("/compact")
@slow
@operation("Jobs", Job, later=True)
def compact(name: str, query: Waiting) -> Response:
    """Erase what removed and replaced pictures left behind, now."""
    return _submit(name, Task(kind="compact"), query)


@routes.post("/check")
@slow
@operation("Jobs", Job, later=True)
def check(name: str, query: Waiting) -> Response:
    """Verify every checksum, and rebuild damaged derived files from the originals."""
    return _submit(name, Task(kind="check"), query)


@routes.get("/jobs/<id>")
@slow
@operation("Jobs", Job, Right.LIST)
def get_job(name: str, id: str, query: Waiting) -> Job:
    """Follow a job. Once it is done, it has a result for each picture, or a report.

    The read key gets no report.
    """
    with share().turns:  # a report may be large
        job = collection(name).job(id)
    return waiting.followed(name, job, query)


@routes.delete("/jobs/<id>")
@operation("Jobs", Job)
def cancel_job(name: str, id: str) -> Job:
    """Give up a job that has not ended. It then fails, having changed nothing."""
    return collection(name).cancel(id)


@routes.post("/settle")
@operation("Jobs", None, Right.LIST)
def settle(name: str) -> Response:
    """Wait for the writes so far, and for any retraining that they set off.

    Streams a `Job` on each line as the work goes on. The last has the id `settled`.
    """
    return waiting.settling(name)

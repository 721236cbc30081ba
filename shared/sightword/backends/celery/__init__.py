"""Sightword as services: the pipeline's steps run on Celery workers, over a bucket.

Redis only ever saves time and effort. What there is to do is read from the store, so a lost
message, a lost lease or a wiped Redis delays work by seconds and loses none.
"""

from sightword.backends.celery.library import open_library

__all__ = ["open_library"]

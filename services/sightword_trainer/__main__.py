"""`python -m sightword_trainer`. A second replica keeps reports going during a long training."""

from sightword.backends.celery.worker import serve

if __name__ == "__main__":
    serve("trainer")

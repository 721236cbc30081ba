"""`python -m sightword_backfill`. More replicas make a retraining or an upgrade end sooner."""

from sightword.backends.celery.worker import serve

if __name__ == "__main__":
    serve("backfill")

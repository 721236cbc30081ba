"""`python -m sightword_ingestion`. Run as many replicas as uploads need."""

from sightword.backends.celery.worker import serve

if __name__ == "__main__":
    serve("ingestion")

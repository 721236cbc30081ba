"""`python -m sightword_indexer`. Replicas share the collections, and stand in for each other."""

from sightword.backends.celery.worker import serve

if __name__ == "__main__":
    serve("indexer")

"""`python -m sightword_embedder`. It needs the extra `meaning`, and scales by itself."""

from sightword.backends.celery.worker import serve

if __name__ == "__main__":
    serve("embedder")

"""Who runs the steps: threads in this process, Celery workers, or a remote server."""

"""Answering from a snapshot: searches, comparisons and the state of jobs."""

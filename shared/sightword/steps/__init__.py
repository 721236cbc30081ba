"""Ingest, train and index: plain functions over a Store, each safe to run twice or to kill."""

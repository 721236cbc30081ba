"""Moves pictures and metadata between files and any collection, embedded or remote."""

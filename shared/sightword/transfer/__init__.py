"""Moves pictures and metadata between files and any `Collection`, embedded or remote."""

"""The calls that every back end answers, and what Python callers may pass to them."""

"""Scores a method on labelled sets of pictures."""

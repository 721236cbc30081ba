"""Immutable segments of postings, geometry and records, and the scoring of their postings."""

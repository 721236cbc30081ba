"""The trainer service: vocabularies, reports on a whole collection, and clean-up."""

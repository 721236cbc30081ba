"""The backfill service: brings stored pictures up to a new vocabulary or feature set."""

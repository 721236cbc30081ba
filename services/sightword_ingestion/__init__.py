"""The ingestion service: originals in, features and previews out."""

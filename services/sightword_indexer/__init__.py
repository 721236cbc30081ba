"""The indexer service: applies the log in order, merges segments, and commits manifests."""

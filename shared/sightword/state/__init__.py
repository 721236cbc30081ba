"""What a collection holds: packs, parts, vocabularies and results, seen through snapshots."""

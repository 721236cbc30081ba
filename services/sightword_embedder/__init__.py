"""The embedder service: runs the model over the pictures of collections with `meaning`."""

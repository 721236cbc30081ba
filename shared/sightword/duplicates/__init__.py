"""Groups of copies across a collection."""

"""`make run`: the page over sample photos or a folder, with example queries."""

"""The optional model: fetching it, building its towers, and running them without PyTorch."""

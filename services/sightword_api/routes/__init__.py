"""The routes, a module for each topic. Each view calls one method of a collection."""

COLLECTION = "/v1/collections/<name>"

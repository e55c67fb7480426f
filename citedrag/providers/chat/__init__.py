"""Calls to chat models. `types` has no dependencies, so that the graph can import it."""

"""Hybrid search over passages, and the choice of the sentences that answer a question."""

from sources.search.filters import Filters

__all__ = ["Filters"]

"""The LangGraph graphs. They know no Django: all that they need comes in through `context.Collaborators`."""

from importlib import import_module
from typing import Any


def build(mode: str, checkpointer: Any) -> Any:
    """LangGraph takes a second to import, so only a process that builds a graph pays for it."""
    if mode == "ask":
        return import_module("runs.graph.ask").build(checkpointer)
    return import_module("runs.graph.research").build(mode, checkpointer)

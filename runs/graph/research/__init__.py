"""The graphs that work from an approved plan.

scope → plan → approve (an interrupt) → one branch for each task, or for each paper → finish
"""

from typing import Any


def build(mode: str, checkpointer: Any) -> Any:
    from runs.graph.research import workflow

    return workflow.build(mode, checkpointer)

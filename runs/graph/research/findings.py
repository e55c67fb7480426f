"""Findings, and the guard that keeps one failure from sinking the rest."""

import logging
from collections.abc import Callable, Sequence

from citedrag.providers.chat.types import ChatError
from runs.graph import cited
from runs.graph.cited import Cited
from runs.graph.context import Collaborators
from runs.graph.research.state import FAILED, FOUND, NOT_FOUND, Finding

logger = logging.getLogger(__name__)


def attempt(context: Collaborators, work: Callable[[], Cited | None], question: str, paper_id: str = "") -> Finding:
    written, error = None, ""
    try:
        written = work()
    except ChatError as failure:
        error = failure.code
    except Exception:
        context.check_stop()  # a cancel or a lost lease is not this task's failure
        logger.exception("A research task failed")
        error = "internal_error"
    state = FAILED if error else FOUND if written and written["claims"] else NOT_FOUND
    text = written if written and state == FOUND else cited.uncited("")
    return Finding(question=question, paper_id=paper_id, state=state, cited=text, error=error)


def require_some_success(findings: Sequence[Finding]) -> None:
    """With nothing to show, the run fails with the cause, as any answer would."""
    if findings and all(finding["state"] == FAILED for finding in findings):
        raise ChatError(findings[0]["error"])

"""Every change of a run's status. Each is conditional on the status before, and commits together with its events.

Rows are locked in one order: workspace, conversation, task, run.
"""

from runs.lifecycle.moves import admit, dispatch_attempt
from runs.lifecycle.people import abandon, cancel, next_destination, resume
from runs.lifecycle.workers import LOST, MAX_RECOVERIES, Claim, claim, commit, pause, recover

__all__ = [
    "LOST",
    "MAX_RECOVERIES",
    "Claim",
    "abandon",
    "admit",
    "cancel",
    "claim",
    "commit",
    "dispatch_attempt",
    "next_destination",
    "pause",
    "recover",
    "resume",
]

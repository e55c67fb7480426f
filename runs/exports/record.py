"""The whole record of some runs: enough to check every claim against the very file that it came from."""

from collections.abc import Sequence
from typing import Any

from runs import serialize
from runs.exports.bibliography import Bibliography, cautions
from runs.models import Run
from runs.research import tables

FORMAT_VERSION = 1


def of_runs(title: str, runs: Sequence[Run], bibliography: Bibliography) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "title": title,
        "runs": [_run(run, bibliography) for run in runs],
        "references": bibliography.items,
    }


def _run(run: Run, bibliography: Bibliography) -> dict[str, Any]:
    record = serialize.run_json(run)
    for shown, citation in zip(record["citations"], run.citations.all(), strict=True):
        shown |= {
            "key": bibliography.item(citation)["id"],
            "file_sha256": citation.file_sha256,
            "boxes": citation.boxes,
            "cautions": cautions(citation),
        }
    return record | {
        "asked_by": run.author.username,
        "asked_at": run.created_at,
        "finished_at": run.finished_at,
        "filters": run.filters,
        "decided_by": run.decided_by and run.decided_by.username,
        "decided_at": run.decided_at,
        "table": tables.load(run).as_json() if tables.has_table(run) else None,
    }

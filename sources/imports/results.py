"""Outcomes as pages, commands and the API show them."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from django.db.models import Count

from sources.connectors.protocol import Failure, Gone, word
from sources.imports import listing, queueing, records
from sources.imports.problems import problem
from sources.models import ImportItem, ImportJob

Status = ImportItem.Status


def error_json(error: Mapping[str, Any]) -> dict[str, str]:
    return {"code": error["code"], "message": word(error)} | {
        name: error[name] for name in ("reason", "file") if name in error
    }


def outcome_json(row: ImportItem) -> dict[str, Any]:
    return {
        "item_key": row.key,
        "label": row.label or row.key,
        "paper_id": str(row.paper_id) if row.paper_id else None,
        "status": str(row.status),
        "documents": row.documents,
        "errors": [error_json(error) for error in row.errors],
    }


def counts(job: ImportJob) -> dict[str, int]:
    found = dict(job.items.values_list("status").annotate(Count("id")))
    tally = {str(status): found.get(status, 0) for status in ImportItem.OUTCOMES}
    return tally | {"done": sum(tally.values()), "total": sum(found.values())}


def outcomes(job: ImportJob) -> Iterable[ImportItem]:
    return job.items.filter(status__in=ImportItem.OUTCOMES).defer("record").order_by("id")


def job_json(job: ImportJob) -> dict[str, Any]:
    return {
        "id": str(job.id),
        "action": str(job.action),
        "status": str(job.status),
        "source_id": str(job.source_id) if job.source_id else None,
        "error": error_json(job.error) if job.error else None,
        "counts": counts(job) | {"unchanged": job.unchanged},
        "items": [outcome_json(row) for row in outcomes(job)],
    }


def forecast(listed: listing.Listing) -> Iterator[ImportItem]:
    """What an import would do, as far as can be told without fetching a file. The rows are never saved."""
    for chunk in queueing.chunks(listed):
        for entry, standing in queueing.compare(listed.source, listed.connector.library, chunk):
            row = ImportItem(key=entry.key, label=records.label_of(entry), paper_id=standing.paper_id)
            if isinstance(entry, Failure):
                row.status, row.errors = Status.FAILED, [entry.error.stored]
            elif isinstance(entry, Gone):
                row.status, row.errors = Status.SKIPPED, [problem("item_deleted")]
            elif entry.errors and not standing.to_fetch:
                row.status, row.errors = Status.FAILED, entry.errors
            else:
                row.status = Status.SKIPPED if standing.same else Status.UPDATED if row.paper_id else Status.CREATED
                row.documents, row.errors = len(standing.to_fetch), entry.errors
            yield row

"""What the imports cluster runs: one task lists a job, then one for each worker takes items until none is left."""

import logging
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from django.conf import settings
from django.db import transaction
from django.db.models import F

from citedrag import dispatch
from citedrag.dispatch import tasks
from citedrag.dispatch.models import Stopped, Task
from citedrag.errors import Refusal
from citedrag.text import storable_json
from sources import files, holdings
from sources.connectors.protocol import Connector, SourceError
from sources.imports import commit, enrichment, jobs, listing, origins, problems, queueing, records, reindexing
from sources.imports.problems import problem
from sources.imports.reading import Reader, Work
from sources.models import ImportItem, ImportJob

logger = logging.getLogger(__name__)
Status = ImportItem.Status

BATCH_ITEMS = 64
BATCH_BYTES = 128 * 1024
TURN_SECONDS = 2  # before it gives way to another import that is waiting
LONGEST_TURN_SECONDS = 600
MAX_ATTEMPTS = 3


def _job_of(task: Task, status: str) -> ImportJob | None:
    return ImportJob.objects.select_related("source", "workspace").filter(pk=task.subject_id, status=status).first()


def list_job(task: Task) -> None:
    if not (job := _job_of(task, ImportJob.Status.LISTING)) or not job.source:
        return

    def still_wanted() -> bool:
        task.note_progress()
        holdings.lock(job.workspace_id)  # on_lost needs it too, so no successor can start before this commits
        running = Task.objects.filter(pk=task.pk, status=Task.Status.RUNNING)
        return running.exists() and bool(_job_of(task, ImportJob.Status.LISTING))

    sent_file = job.items.filter(record__isnull=True).exclude(held_files=[])
    with transaction.atomic():
        if not still_wanted():
            raise Stopped
        jobs.drop_items(job.items.exclude(pk__in=sent_file))  # of a listing whose worker was lost
    try:
        with origins.connect(job.source, task.stop) as connector, files.scratch() as scratch:
            selection = listing.Selection.of(job)
            if "file" in job.selection:
                path = files.local_path(job.selection["file"])
                selection.entries = connector.read(path, job.selection["name"], Path(scratch))
            listed = listing.Listing(job.source, connector, selection)
            queueing.queue(job, listed, still_wanted)
    except (SourceError, Refusal) as error:
        task.check_stop()
        with transaction.atomic():
            if still_wanted():
                jobs.end_early(job, ImportJob.Status.FAILED, storable_json(_stored(error)))
        return
    with transaction.atomic():
        if still_wanted():
            jobs.drop_items(sent_file)
            ImportJob.objects.filter(pk=job.pk).update(cursor=listed.cursor, unchanged=listed.unchanged, attempts=0)
            jobs.run(job)


def _stored(error: SourceError | Refusal) -> dict:
    return (error if isinstance(error, SourceError) else SourceError(error.code, error.message)).stored


def work_on_job(task: Task) -> None:
    if not (job := _job_of(task, ImportJob.Status.RUNNING)):
        return

    def check_stop(*_progress: int) -> None:
        task.note_progress()
        task.check_stop()

    started = time.monotonic()
    with ExitStack() as stack:
        connector = stack.enter_context(origins.connect(job.source, task.stop)) if job.source else None
        while rows := claim(job, task):
            _process(job, connector, rows, check_stop)
            elapsed = time.monotonic() - started
            others = tasks.waiting("imports").exclude(subject_id=task.subject_id)
            if elapsed > LONGEST_TURN_SECONDS or (elapsed > TURN_SECONDS and others.exists()):
                dispatch.enqueue(jobs.WORK_TASK, job.id, workspace=job.workspace)
                return
    jobs.finish_if_done(job)


@transaction.atomic
def claim(job: ImportJob, task: Task) -> list[ImportItem]:
    """One large item or many small ones. One that a worker was lost on goes alone, so that only it can be blamed."""
    task.check_stop()
    # Claims take turns. With SKIP LOCKED, one that looks at many rows and takes few would hide the rest from others.
    if not ImportJob.objects.select_for_update(no_key=True).filter(pk=job.pk, finished_at=None).exists():
        return []
    waiting = job.items.filter(status=Status.PENDING).order_by("second_pass", "id")
    next_up = waiting.values_list("id", "weight", "second_pass", "attempts")[:BATCH_ITEMS]
    taken: list[int] = []
    total = 0
    for row_id, weight, second_pass, attempts in next_up:
        total += weight
        alone = second_pass or attempts
        if (taken and (alone or total > BATCH_BYTES)) or (second_pass and not jobs.second_pass_has_room()):
            break
        taken.append(row_id)
        if alone:
            break
    rows = ImportItem.objects.filter(pk__in=taken)
    rows.update(status=Status.RUNNING, claimed_by=str(task.id))
    return list(rows.order_by("id"))


def _process(job: ImportJob, connector: Connector | None, rows: Sequence[ImportItem], check_stop: Callable) -> None:
    with files.scratch() as staging:
        reader = Reader(job.workspace, Path(staging), check_stop)
        works = [Work(row, None if row.record is None else records.from_json(row.record)) for row in rows]
        if job.source and connector:
            reader.gather(job.source, connector, job.selection.get("library", ""), works)
            reader.read_new(works)
            enrichment.look_up(job, works, connector.stop)
        else:
            reindexing.read(reader, works)
        _file(job, reader, works)


def _file(job: ImportJob, reader: Reader, works: Sequence[Work]) -> None:
    """If the batch cannot go in as one, its items go in one by one, and only the culprit fails."""
    try:
        while True:
            reader.embed(works)
            try:
                return (commit.commit if job.source else reindexing.commit)(job, works)
            except commit.Unread as unread:
                for part in unread.parts:
                    part.earlier = None
                    reader.read(unread.work, part)
    except Exception as error:
        problems.raise_if_not_the_items(error)
        logger.exception("Could not index %d item(s)", len(works))
        cause = problems.of_unexpected(error)
    if len(works) > 1:
        for work in works:
            _file(job, reader, [work])
        return None
    failed = Work(works[0].row, None, errors=[cause])
    failed.row.paper_id = None
    with commit.guarded(job, [failed]):
        return commit.record([failed], [Status.FAILED])


def on_lost(task: Task) -> None:
    """Puts the task's items back in the queue, and another task in its place."""
    assert task.workspace_id
    with suppress(ImportJob.DoesNotExist):
        holdings.lock(task.workspace_id)
        job = ImportJob.objects.get(pk=task.subject_id, finished_at=None)
        blame = int(task.error_code not in ("shutdown", "database_lost"))
        cause = problem("listing_failed" if job.status == ImportJob.Status.LISTING else "worker_lost")
        rows = job.items.filter(status=Status.RUNNING, claimed_by=str(task.id))
        touched = jobs.end_items(rows.filter(attempts__gte=MAX_ATTEMPTS - blame), Status.FAILED, cause)
        touched += rows.update(status=Status.PENDING, claimed_by="", attempts=F("attempts") + blame)
        if not touched and blame:
            job.attempts += 1
            job.save(update_fields=["attempts"])
        if job.attempts >= MAX_ATTEMPTS * (
            1 if job.status == ImportJob.Status.LISTING else settings.WORKERS["imports"]
        ):
            jobs.end_early(job, ImportJob.Status.FAILED, cause)
        else:
            task_type = jobs.LIST_TASK if job.status == ImportJob.Status.LISTING else jobs.WORK_TASK
            dispatch.enqueue(task_type, job.id, workspace=job.workspace)

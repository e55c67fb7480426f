"""Starting, cancelling, retrying and finishing imports."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.db import connection, transaction
from django.db.models import Case, F, Q, QuerySet, Value, When
from django.db.models.functions import Now
from django.utils.translation import gettext as _

from citedrag import dispatch
from citedrag.dispatch import tasks
from citedrag.dispatch.models import Stopped, Task
from citedrag.errors import Refusal
from citedrag.workspaces import audit
from citedrag.workspaces.models import User, Workspace
from sources import files, holdings, metadata
from sources.connectors import upload
from sources.connectors.protocol import Entry
from sources.imports import listing, origins, queueing, records
from sources.imports.listing import Selection
from sources.imports.problems import Problem, problem
from sources.models import ImportItem, ImportJob, Source

LIST_TASK, WORK_TASK = "import.list", "import.work"
_SECOND_PASS_LOCK = 0x6F6372
Status, Action, ItemStatus = ImportJob.Status, ImportJob.Action, ImportItem.Status


def create(workspace: Workspace, user: User | None, source: Source | None, action: str, **selection: Any) -> ImportJob:
    if source and source._state.adding:
        origins.keep(source)
    return ImportJob.objects.create(
        workspace=workspace,
        workspace_generation=workspace.generation,
        source=source,
        user=user,
        action=action,
        selection=selection,
    )


def start(source: Source, user: User | None, selection: Selection) -> ImportJob:
    """The caller has checked that the user may change the library."""
    with transaction.atomic():
        workspace = locked(source.workspace_id)
        if selection.refresh and (under_way := active(source).filter(action=Action.REFRESH).first()):
            return under_way
        action = Action.REFRESH if selection.refresh else Action.IMPORT
        job = create(workspace, user, source, action, **selection.stored(), library=source.library)
        if selection.entries is None:
            dispatch.enqueue(LIST_TASK, job.id, workspace=workspace)
            return job
    with origins.connect(source) as connector:
        return _add_entries(job, listing.Listing(source, connector, selection))


def refresh(source: Source, user: User | None) -> ImportJob:
    if not source.connector.refreshable:
        raise Refusal("not_refreshable", _("This kind of source cannot be refreshed. Add its files again instead."))
    return start(source, user, Selection(refresh=True))


def start_upload(
    workspace: Workspace,
    user: User | None,
    uploads: Sequence[UploadedFile],
    *,
    job: ImportJob | None = None,
    paper_id: UUID | None = None,
) -> ImportJob:
    """A large drop arrives in several requests, which name the first one's `job`. `paper_id` attaches the files."""
    if not uploads:
        raise Refusal("no_files", _("Choose at least one file."))
    if job is None:
        attached = {"library": records.ATTACHED, "paper": str(paper_id)} if paper_id else {}
        job = create(workspace, user, origins.source_for(workspace, "upload"), Action.IMPORT, **attached)
    with files.scratch() as scratch:
        prefix = f"{paper_id}:" if paper_id else ""
        return _add_entries(job, (upload.item_for(each, Path(scratch), prefix) for each in uploads))


def start_file(source: Source, user: User | None, sent: UploadedFile) -> ImportJob:
    """A file that lists items, such as a bibliography. A worker reads it; until then a stand-in row holds it."""
    with files.scratch() as scratch:
        path = upload.on_disk(sent, Path(scratch))
        sha256, filename = files.digest(path), metadata.filename(sent.name or "")
        with files.storing({sha256: path}):
            job = create(locked(source.workspace_id), user, source, Action.IMPORT, file=sha256, name=filename)
            job.items.create(key=filename, held_files=[sha256])
            dispatch.enqueue(LIST_TASK, job.id, workspace=job.workspace)
    return job


def _add_entries(job: ImportJob, entries: Iterable[Entry]) -> ImportJob:
    def reopen() -> bool:
        holdings.lock(job.workspace_id)
        # What is added to a finished import begins now, and so after any removal made meanwhile.
        ImportJob.objects.filter(pk=job.pk, status=Status.DONE).update(created_at=Now())
        still_there = ImportJob.objects.filter(pk=job.pk, status__in=(*ImportJob.ACTIVE, Status.DONE))
        return bool(still_there.update(status=Status.RUNNING, finished_at=None))

    try:
        queueing.queue(job, entries, reopen)
        with transaction.atomic():
            if not reopen():
                raise Stopped
            run(job)
    except Stopped:
        files.sweep()
        raise Refusal("import_cancelled", _("This import was cancelled. Start a new one."), 409) from None
    except BaseException:
        cancel(job)
        raise
    job.refresh_from_db()
    return job


def locked(workspace_id: UUID) -> Workspace:
    if workspace := holdings.lock(workspace_id):
        return workspace
    raise Refusal("not_found", _("This workspace has been deleted."), 404)


def active(source: Source) -> QuerySet[ImportJob]:
    return ImportJob.objects.filter(source=source.pk, finished_at=None)


def open_tasks() -> QuerySet[Task]:
    return Task.objects.filter(task_type__in=(LIST_TASK, WORK_TASK), status__in=tasks.OPEN)


def run(job: ImportJob) -> None:
    """Sets workers on a listed job, as many as there are and its source allows."""
    ImportJob.objects.filter(pk=job.pk).update(status=Status.RUNNING)
    most = min(job.source.connector.parallel if job.source else 1000, settings.WORKERS["imports"])
    waiting = job.items.filter(status=ItemStatus.PENDING)[:most].count()
    for _lane in range(waiting - open_tasks().filter(subject_id=job.pk, status=Task.Status.PENDING).count()):
        dispatch.enqueue(WORK_TASK, job.id, workspace=job.workspace)
    finish_if_done(job)


@transaction.atomic
def finish_if_done(job: ImportJob) -> None:
    holdings.lock(job.workspace_id)
    if job.items.filter(status__in=ImportItem.OPEN).exists():
        return
    if not ImportJob.objects.filter(pk=job.pk, status=Status.RUNNING).update(status=Status.DONE, finished_at=Now()):
        return
    job.refresh_from_db()
    if not (source := job.source):
        return
    chosen = Selection.of(job)
    if chosen.follow and chosen.collection is not None and chosen.collection not in source.followed:
        source.followed[chosen.collection] = chosen.name
        audit.record(
            job.user, "source.followed", job.workspace, source=str(source), kind=source.kind, collection=chosen.name
        )
    # The cursor must not pass a change that failed to come in, or an item that another import had yet to file.
    overlapping = source.jobs.exclude(pk=job.pk).filter(Q(finished_at=None) | Q(finished_at__gt=job.created_at))
    if not overlapping.exists() and not job.items.filter(errors__contains=[{"transient": True}]).exists():
        source.cursor = job.cursor or source.cursor
        source.rescan &= job.action != Action.REFRESH
    if job.action == Action.REFRESH:
        source.refreshed_at = job.finished_at
    source.save(update_fields=["followed", "cursor", "rescan", "refreshed_at"])


@transaction.atomic
def cancel(job: ImportJob, user: User | None = None) -> None:
    """What is already in stays in."""
    tasks.withdraw(open_tasks().filter(subject_id=job.pk), "cancelled")
    end_early(job, Status.CANCELLED, problem("cancelled"))


def end_early(job: ImportJob, status: str, cause: Problem) -> None:
    holdings.lock(job.workspace_id)
    unfinished = ImportJob.objects.filter(pk=job.pk, finished_at=None)
    if unfinished.filter(status=Status.LISTING).exists():  # nothing may come of a partial listing
        drop_items(job.items.all())
    if not unfinished.update(status=status, finished_at=Now(), error=cause if status == Status.FAILED else None):
        return
    outcome = ItemStatus.SKIPPED if status == Status.CANCELLED else ItemStatus.FAILED
    end_items(job.items.filter(status__in=ImportItem.OPEN), outcome, cause)


def end_items(rows: QuerySet[ImportItem], status: str, cause: Problem) -> int:
    """One that came in on its first pass keeps that outcome."""
    outcome = Case(When(first_pass="", then=Value(status)), default=F("first_pass"))
    return rows.update(status=outcome, errors=[cause], finished_at=Now(), claimed_by="")


def release_files(rows: QuerySet[ImportItem]) -> None:
    holders = rows.exclude(held_files=[])
    files.discard(sha256 for held in holders.values_list("held_files", flat=True) for sha256 in held)
    holders.update(held_files=[], record=None)


def drop_items(rows: QuerySet[ImportItem]) -> None:
    ids = list(rows.values_list("id", flat=True))
    release_files(rows)
    ImportItem.objects.filter(pk__in=ids).delete()


def second_pass_has_room() -> bool:
    """OCR can take hours, so it leaves one worker free for the files behind it. Holds until the transaction ends."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_SECOND_PASS_LOCK])
    busy = ImportItem.objects.filter(job__finished_at=None, status=ItemStatus.RUNNING, second_pass=True).count()
    return busy < max(1, settings.WORKERS["imports"] - 1)


def retryable(job: ImportJob) -> QuerySet[ImportItem]:
    """Items that failed in whole or in part, or that a cancel cut off."""
    rows = job.items.filter(status__in=ImportItem.OUTCOMES)
    if job.source and job.source.connector.refreshable:  # these can be listed afresh
        return rows.filter(Q(status=ItemStatus.FAILED) | Q(record__isnull=False))
    return rows.filter(record__isnull=False)


def can_list_again(job: ImportJob) -> bool:
    asked = job.selection.get("refresh") or job.selection.keys() & {"keys", "collection", "text"}
    return bool(asked) and job.status in (Status.FAILED, Status.CANCELLED) and not job.items.exists()


def retry(job: ImportJob, user: User | None) -> ImportJob:
    """A new import, so that the earlier results are kept."""
    if job.active:
        raise Refusal("import_running", _("This import is still running. Wait for it, or cancel it."), 409)
    rows = retryable(job).order_by("id")
    if job.source and can_list_again(job):
        return start(job.source, user, Selection.of(job))
    if not rows.exists():
        raise Refusal("nothing_to_retry", _("Nothing here can be tried again. Add the files or items anew."), 409)
    if job.source and job.source.connector.refreshable:
        return start(job.source, user, Selection(keys=list(rows.values_list("key", flat=True))))
    with files.storing({}):
        kept = {name: value for name, value in job.selection.items() if name != "file"}
        again = create(locked(job.workspace_id), user, job.source, job.action, **kept)
        copied = rows.values("key", "label", "record", "held_files", "weight")
        ImportItem.objects.bulk_create((ImportItem(job=again, **row) for row in copied), batch_size=queueing.CHUNK)
        run(again)
    return again

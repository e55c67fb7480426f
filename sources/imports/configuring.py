"""Changing and disconnecting a source. Neither imports anything."""

from uuid import uuid4

from django.db import transaction

from citedrag.workspaces import audit
from citedrag.workspaces.models import User
from sources import papers
from sources.holdings import Shelf
from sources.imports import jobs, origins, records, schedules
from sources.models import DocumentLink, ImportItem, Source

_DECIDE_WHAT_COMES_IN = {"settings", "secrets", "item_types", "attachment_kinds", "include_notes"}
_EDITABLE = (*sorted(_DECIDE_WHAT_COMES_IN), "name", "refresh_minutes", "key_owner_id")


@transaction.atomic
def save(source: Source, user: User) -> None:
    before = Source.objects.filter(pk=source.pk).first()
    changed = [name for name in _EDITABLE if not before or getattr(before, name) != getattr(source, name)]
    if before is None:
        origins.keep(source)
    else:
        if _DECIDE_WHAT_COMES_IN.intersection(changed):
            _restart(source, before)
        source.save(update_fields=changed)
    if "refresh_minutes" in changed:
        schedules.apply(source)
    if changed:
        _record(user, "source.changed" if before else "source.added", source, fields=changed if before else [])


def _restart(source: Source, before: Source) -> None:
    """What was listed under the old settings must not go on coming in under the new."""
    _cancel_imports(source)
    workspace = jobs.locked(source.workspace_id)
    origins.forget_cache(before)
    fresh: dict[str, object] = {"rescan": source.items.exists()}
    if source.library != before.library:
        fresh |= {"followed": {}, "cursor": ""}
    Source.objects.filter(pk=source.pk).update(**fresh)
    if before.include_notes and not source.include_notes:  # they may be private, so they go at once
        notes = DocumentLink.objects.filter(item__source=source, attachment_key=records.NOTES_KEY)
        shelf = Shelf(workspace, notes.values_list("paper", flat=True))
        withdrawn = set(notes.values_list("id", flat=True))
        for holding in shelf.holdings.values():
            holding.links = [link for link in holding.links if link.id not in withdrawn]
        shelf.save()


@transaction.atomic
def unfollow(source: Source, user: User, collection: str) -> None:
    jobs.locked(source.workspace_id)
    source.refresh_from_db()
    if collection in source.followed:
        _record(user, "source.unfollowed", source, collection=source.followed.pop(collection))
        source.save(update_fields=["followed"])


@transaction.atomic
def disconnect(source: Source, user: User, remove_papers: bool) -> None:
    """Its papers stay as if they had been uploaded, or else go unless another source has them."""
    _cancel_imports(source)
    workspace = jobs.locked(source.workspace_id)
    _record(user, "source.removed", source, items=source.items.count(), with_papers=remove_papers)
    if remove_papers:
        shelf = Shelf(workspace, source.items.values_list("paper", flat=True))
        for holding in shelf.holdings.values():
            holding.items = [item for item in holding.items if item.source_id != source.pk]
            holding.links = [link for link in holding.links if link.item.source_id != source.pk]
        shelf.save()
        emptied = [paper_id for paper_id, each in shelf.holdings.items() if not each.items]
        papers.delete(workspace.papers.filter(pk__in=emptied))
    else:
        uploads = origins.source_for(workspace, "upload")
        origins.keep(uploads)
        for library in set(source.items.values_list("library", flat=True)):
            source.items.filter(library=library).update(source=uploads, library=f"{uuid4()}:{library}")
    jobs.release_files(ImportItem.objects.filter(job__source=source))
    schedules.forget([source])
    origins.forget_cache(source)
    source.delete()


def _cancel_imports(source: Source) -> None:
    for job in jobs.active(source):
        jobs.cancel(job)


def _record(user: User, action: str, source: Source, **detail: object) -> None:
    audit.record(user, action, source.workspace, source=str(source), kind=source.kind, **detail)

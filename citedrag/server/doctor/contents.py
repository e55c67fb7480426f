"""Checks that rows, stored files and indexes agree, and the repairs."""

import uuid
from collections.abc import Iterator

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from citedrag.errors import Refusal
from citedrag.server import storage
from citedrag.server.doctor.findings import Finding, failed, ok, warning
from citedrag.workspaces.models import Workspace
from sources import files
from sources.models import Document
from sources.search import integrity

FILES_NAMED = 10


def stored_files(verify: bool) -> Iterator[Finding]:
    with storage.reachable(), files.kept():
        default_storage.delete(default_storage.save(f"write-test-{uuid.uuid4()}", ContentFile(b".")))
        used = files.in_use()
        stored = storage.stored_hashes()
        damaged = {sha256 for sha256 in used & stored if not storage.is_intact(sha256)} if verify else set()
        orphans = stored - used - files.in_use()  # read again, for imports that finished meanwhile
    if missing := used - stored:
        mend = "Check CITEDRAG_FILES or CITEDRAG_S3_*; else copy them from a backup's files/, or add them again."
        yield failed(f"{len(missing)} files are missing from storage: {_named(missing)}.", mend)
    if damaged:
        mend = "Replace them with the copies in a backup's files/, or delete them from storage and add them again."
        yield failed(f"{len(damaged)} stored files are damaged: {_named(damaged)}.", mend)
    if orphans:
        yield warning(f"{len(orphans)} stored files belong to no paper.", "Run `citedrag doctor --clear-orphans`.")
    if not (missing or damaged):
        yield ok(f"All {len(used)} files are in storage" + (", and undamaged." if verify else "."))


def _named(hashes: set[str]) -> str:
    shown = sorted(hashes)[:FILES_NAMED]
    filenames = dict(Document.objects.filter(sha256__in=shown).values_list("sha256", "filename"))
    names = [f"{filenames.get(sha256, 'an upload')} ({files.name(sha256)})" for sha256 in shown]
    return ", ".join(names) + (" and more" if len(hashes) > len(shown) else "")


def indexes() -> Iterator[Finding]:
    problems = [(each, problem) for each in Workspace.objects.all() for problem in integrity.problems(each)]
    for workspace, problem in problems:
        yield failed(f"{workspace.slug}: {problem}.", "Run `citedrag doctor --rebuild-index`.")
    if not problems:
        yield ok("Passages, vectors and keyword indexes agree.")


def clear_orphans() -> Iterator[Finding]:
    if not Workspace.objects.exists():
        raise Refusal("empty_database", "No file was deleted: the database is empty, and may be the wrong one.")
    with storage.reachable():
        orphans = storage.stored_hashes() - files.in_use()
        files.discard(orphans)  # which looks again, under a lock, before it deletes
    yield ok(f"Discarded {len(orphans)} files that belong to no paper.")


def rebuild_indexes() -> Iterator[Finding]:
    for workspace in Workspace.objects.all():
        integrity.rebuild(workspace)
        yield ok(f"{workspace.slug}: rebuilt the keyword index; an import worker adds any missing vectors.")

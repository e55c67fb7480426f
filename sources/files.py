"""Stored files: immutable, named by their SHA-256, and deleted once nothing uses them."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection, transaction

from sources.models import DiscardedFile, Document, ImportItem

_LOCK = 0x66696C65  # held shared while files gain a user, and alone while they are deleted
_KEEP_LOCK = _LOCK + 1  # held shared through a backup
_SWEEP_BATCH = 500


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def name(sha256: str) -> str:
    return f"papers/{sha256[:2]}/{sha256}"


def open(sha256: str) -> IO[bytes]:
    return default_storage.open(name(sha256))


def local_path(sha256: str) -> Path:
    """The file on this host's disk. Raises FileNotFoundError if storage has lost it."""
    path = _path_on_disk(sha256)
    if not path.exists():
        if isinstance(default_storage, FileSystemStorage):
            raise FileNotFoundError(name(sha256))
        with open(sha256) as remote:
            _write(remote, path)
    return path


@contextmanager
def storing(paths: Mapping[str, Path]) -> Iterator[None]:
    """Stores files by their hashes, in a transaction that must give each a user. If it never commits, they go."""
    in_doubt = [row.pk for row in _note_discarded(paths)]
    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock_shared(%s)", [_LOCK])
        for sha256, path in paths.items():
            store(path, sha256)
        yield
        DiscardedFile.objects.filter(pk__in=in_doubt).delete()


def discard(hashes: Iterable[str]) -> None:
    """Deletes these files after the commit, except those that a document or a waiting import still uses."""
    if _note_discarded(hashes):
        transaction.on_commit(sweep, robust=True)


def sweep(batches: int = 1000) -> None:
    """Never waits for an import that is storing files: the watchdog soon tries again."""
    for _ in range(batches):
        with transaction.atomic(), connection.cursor() as cursor:
            if not (batch := dict(DiscardedFile.objects.values_list("id", "sha256")[:_SWEEP_BATCH])):
                return
            cursor.execute(
                "SELECT pg_try_advisory_xact_lock(%s) AND pg_try_advisory_xact_lock(%s)", [_KEEP_LOCK, _LOCK]
            )
            if not cursor.fetchone()[0]:
                return
            unused = set(batch.values())
            unused -= set(Document.objects.filter(sha256__in=unused).values_list("sha256", flat=True))
            holders = ImportItem.objects.exclude(held_files=[]).filter(held_files__overlap=list(unused))
            for sha256 in unused.difference(*holders.values_list("held_files", flat=True)):
                default_storage.delete(name(sha256))
                _path_on_disk(sha256).unlink(missing_ok=True)
            DiscardedFile.objects.filter(id__in=batch).delete()


@contextmanager
def kept() -> Iterator[None]:
    """No file is deleted meanwhile. Removals and imports go on, and the sweep catches up afterwards."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock_shared(%s)", [_KEEP_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock_shared(%s)", [_KEEP_LOCK])


def in_use() -> set[str]:
    held = ImportItem.objects.exclude(held_files=[]).values_list("held_files", flat=True)
    return set(Document.objects.values_list("sha256", flat=True)).union(*held)


def scratch() -> tempfile.TemporaryDirectory[str]:
    """A private staging folder."""
    return tempfile.TemporaryDirectory(prefix="import-", dir=settings.FILE_UPLOAD_TEMP_DIR)


def _note_discarded(hashes: Iterable[str]) -> list[DiscardedFile]:
    return DiscardedFile.objects.bulk_create((DiscardedFile(sha256=each) for each in set(hashes)), batch_size=5000)


def store(path: Path, sha256: str) -> None:
    if default_storage.exists(name(sha256)):
        return
    with path.open("rb") as content:
        if isinstance(default_storage, FileSystemStorage):
            _write(content, _path_on_disk(sha256))
        else:
            default_storage.save(name(sha256), File(content))


def _path_on_disk(sha256: str) -> Path:
    if isinstance(default_storage, FileSystemStorage):
        return Path(default_storage.path(name(sha256)))
    return Path(settings.CACHE_DIR) / name(sha256)


def _write(content: IO[bytes], path: Path) -> None:
    """Under its final name a file is always whole, whoever else is writing it and wherever a crash falls."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".part-", delete=False) as part:
        try:
            shutil.copyfileobj(content, part, 1 << 20)
            part.flush()
            os.fsync(part)
            part.close()
            Path(part.name).replace(path)
        finally:
            Path(part.name).unlink(missing_ok=True)

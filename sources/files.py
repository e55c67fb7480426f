"""Stored files: immutable, named by their SHA-256, and deleted once nothing uses them."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection, transaction

from sources.models import DiscardedFile, Document, ImportItem

_LOCK = 0x66696C65  # held shared while files gain a user, and alone while they are deleted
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


def hold() -> None:
    """Keeps every stored file in place until this transaction ends. Call it before `store`."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_xact_lock_shared(%s)", [_LOCK])


def store(path: Path, sha256: str) -> None:
    if default_storage.exists(name(sha256)):
        return
    with path.open("rb") as content:
        if isinstance(default_storage, FileSystemStorage):
            _write(content, _path_on_disk(sha256))
        else:
            default_storage.save(name(sha256), File(content))


def doubt(hashes: Iterable[str]) -> None:
    """Call before a transaction that stores files: should it never commit, the next sweep deletes them."""
    DiscardedFile.objects.bulk_create(DiscardedFile(sha256=sha256) for sha256 in set(hashes))


def discard(hashes: Iterable[str]) -> None:
    """Deletes these files after the commit, except those that a document or a waiting import still uses."""
    if hashes := set(hashes):
        doubt(hashes)
        transaction.on_commit(sweep, robust=True)


def sweep() -> None:
    while DiscardedFile.objects.exists():
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
            batch = dict(DiscardedFile.objects.values_list("id", "sha256")[:_SWEEP_BATCH])
            unused = set(batch.values())
            unused -= set(Document.objects.filter(sha256__in=unused).values_list("sha256", flat=True))
            holders = ImportItem.objects.exclude(held_files=[]).filter(held_files__overlap=list(unused))
            for sha256 in unused.difference(*holders.values_list("held_files", flat=True)):
                default_storage.delete(name(sha256))
                _path_on_disk(sha256).unlink(missing_ok=True)
            DiscardedFile.objects.filter(id__in=batch).delete()


def scratch() -> tempfile.TemporaryDirectory[str]:
    """A private staging folder."""
    return tempfile.TemporaryDirectory(prefix="import-", dir=settings.FILE_UPLOAD_TEMP_DIR)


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

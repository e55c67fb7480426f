"""Writes a backup while the app is in use."""

import json
import os
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from tqdm import tqdm

from citedrag import disk
from citedrag.errors import Refusal
from citedrag.server import releases, storage
from citedrag.server.backup import dump, layout
from sources import files


@dataclass
class Summary:
    files: int = 0
    missing: set[str] = field(default_factory=set)
    damaged: set[str] = field(default_factory=set)


def back_up(path: Path, with_key: bool = False) -> Summary:
    """Files never change and none is deleted meanwhile, so those listed after the dump include all that it names."""
    summary = Summary()
    with storage.reachable(), files.kept(), _archive(path) as archive:
        _add_database(archive)
        # Before a migration, today's models may not fit the tables.
        needed = set() if releases.pending_migrations() else files.in_use()
        stored = storage.stored_hashes()
        summary.missing, summary.files = needed - stored, len(stored)
        for sha256 in tqdm(sorted(stored), desc="Files", unit=" files", disable=None, leave=False):
            uncompressed = zipfile.ZipInfo(layout.FILES + sha256)  # papers are compressed already
            with archive.open(uncompressed, "w", force_zip64=True) as entry:
                if not storage.is_intact(sha256, copy_to=entry):
                    summary.damaged.add(sha256)
        if with_key:
            archive.writestr(layout.SECRET_KEY, settings.SECRET_KEY)
    return summary


def back_up_database(path: Path) -> None:
    with _archive(path) as archive:
        _add_database(archive)


@contextmanager
def _archive(path: Path) -> Iterator[zipfile.ZipFile]:
    """Under its final name an archive is always whole."""
    if path.exists():
        raise Refusal("backup_exists", f"{path} already exists; choose another name.")
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".citedrag-backup-") as folder:
            draft = Path(folder, "draft")
            draft.touch(mode=0o600)
            with draft.open("wb") as file:
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                    yield archive
                    archive.writestr(layout.MANIFEST, json.dumps(_manifest(archive)))
                file.flush()
                os.fsync(file.fileno())
            draft.rename(path)
    except OSError as error:
        step = "free some space or choose another disk" if disk.is_disk_full(error) else "check the path and its rights"
        reason = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
        raise Refusal("backup_failed", f"The backup {path} was not written ({reason}); {step}.") from error


def _manifest(archive: zipfile.ZipFile) -> dict[str, object]:
    return {
        "format": layout.FORMAT,
        "release": releases.current(),
        "created_at": timezone.now().isoformat(timespec="seconds"),
        "migrations": sorted(MigrationRecorder(connection).applied_migrations()),
        "entries": len(archive.infolist()) + 1,
    }


def _add_database(archive: zipfile.ZipFile) -> None:
    with archive.open(layout.DATABASE, "w", force_zip64=True) as entry:
        dump.write(entry)

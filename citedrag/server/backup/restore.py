"""Brings a backup into an empty installation, whole or not at all."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from tqdm import tqdm

from citedrag import disk, environment, home
from citedrag.errors import Refusal
from citedrag.server import keys, releases, storage, upgrade
from citedrag.server.backup import dump, layout
from sources import files

# What migrating or starting an installation writes, with nobody having used it.
BOOKKEEPING_TABLES = {
    "auth_permission",
    "checkpoint_migrations",
    "dispatch_worker",
    "django_content_type",
    "django_migrations",
    "django_session",
    "server_installation",
}
SIGNS_OF_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError, OSError)


@dataclass
class Restored:
    created_at: str
    files: int
    same_key: bool


def restore(path: Path) -> Restored:
    _check_empty()
    with verified(path) as (archive, manifest), upgrade.exclusively():
        upgrade.prepare_server()
        # Files go first: without rows they are harmless, and a second try finds them there.
        with storage.reachable():
            count = _restore_files(archive)
        same_key = _restore_database(archive)
    for cache in (settings.INDEX_DIR, settings.CACHE_DIR):
        shutil.rmtree(cache, ignore_errors=True)
    return Restored(manifest["created_at"], count, same_key)


@contextmanager
def verified(path: Path) -> Iterator[tuple[zipfile.ZipFile, dict[str, Any]]]:
    """The archive and its manifest, once every byte has been read and checked."""
    with _opened(path) as archive:
        yield archive, _verify(archive, path)


def _opened(path: Path) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(path)
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise Refusal("backup_unreadable", f"Cannot read {path} ({error.strerror}).") from error
    except SIGNS_OF_DAMAGE as error:
        raise _damaged(path, error) from error


def _damaged(path: Path, reason: object) -> Refusal:
    message = f"{path} is damaged or is not a citedrag backup ({reason}); nothing was changed. Use another copy."
    return Refusal("backup_damaged", message)


def _verify(archive: zipfile.ZipFile, path: Path) -> dict[str, Any]:
    try:
        manifest = json.loads(archive.read(layout.MANIFEST))
        if manifest["format"] > layout.FORMAT:
            raise Refusal("newer_data", f"{path} was made by citedrag {manifest['release']}; install that or later.")
        if broken := archive.testzip():
            raise _damaged(path, f"{broken} fails its checksum")
        if len(set(archive.namelist())) != manifest["entries"] or layout.DATABASE not in archive.namelist():
            raise _damaged(path, "entries are missing")
        releases.check_known([(app, name) for app, name in manifest["migrations"]], f"The backup {path}")
    except (*SIGNS_OF_DAMAGE, TypeError) as error:
        raise _damaged(path, error) from error
    return manifest


def _check_empty() -> None:
    with connection.cursor() as cursor:
        for table in set(connection.introspection.table_names()) - BOOKKEEPING_TABLES:
            cursor.execute(f"SELECT EXISTS (SELECT FROM {connection.ops.quote_name(table)})")
            if cursor.fetchone()[0]:
                place = "a new CITEDRAG_HOME" if settings.EMBEDDED_DATABASE else "a new database"
                message = f"This installation already holds data, and restore never overwrites; restore into {place}."
                raise Refusal("not_empty", message)
    upgrade.check_nothing_is_serving("restore into")


def _restore_files(archive: zipfile.ZipFile) -> int:
    names = [name.removeprefix(layout.FILES) for name in archive.namelist() if name.startswith(layout.FILES)]
    hashes = list(filter(storage.SHA256.fullmatch, names))
    with files.scratch() as folder:
        for sha256 in tqdm(hashes, desc="Files", unit=" files", disable=None, leave=False):
            extracted = Path(archive.extract(layout.FILES + sha256, folder))
            files.store(extracted, sha256)
            extracted.unlink()
    return len(hashes)


def _restore_database(archive: zipfile.ZipFile) -> bool:
    try:
        with transaction.atomic(), connection.cursor() as cursor, archive.open(layout.DATABASE) as source:
            _check_empty()  # again: the files may have taken hours
            if "server_installation" in (tables := connection.introspection.table_names()):
                cursor.execute(f"DROP TABLE {', '.join(map(connection.ops.quote_name, tables))} CASCADE")
            dump.load(source)
            return _settle_key(archive)
    except DatabaseError as error:
        if disk.is_disk_full(error):
            raise
        reason = str(error).partition("\n")[0]
        raise Refusal("restore_failed", f"The database refused the backup ({reason}); it is unchanged.") from error


def _settle_key(archive: zipfile.ZipFile) -> bool:
    """True if the installation goes on under the key that the backup was made with."""
    if layout.SECRET_KEY in archive.namelist() and not environment.text("CITEDRAG_SECRET_KEY"):
        home.write_private(settings.HOME / home.SECRET_KEY_FILE, archive.read(layout.SECRET_KEY).decode())
        return True
    same = keys.matches()
    keys.adopt()
    return same

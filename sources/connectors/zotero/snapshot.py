"""A private copy of zotero.sqlite.

An open Zotero locks its database, and keeps recent changes in a log beside it that a reader who ignores the lock
would miss. So the files are copied together, and the copy is used until they change.
"""

import contextlib
import shutil
import sqlite3
import tempfile
import time
from pathlib import Path

from django.conf import settings
from django.utils.translation import gettext_noop

from sources.connectors.fields import digest
from sources.connectors.folder import fingerprint
from sources.connectors.protocol import SourceError

_FILES = ("zotero.sqlite", "zotero.sqlite-wal", "zotero.sqlite-journal")
_ATTEMPTS = 5
_KEPT_SECONDS = 3600


def unreadable(directory: Path) -> SourceError:
    message = gettext_noop(
        "%(path)s has no readable zotero.sqlite of Zotero 6 or later. "
        "Check that the folder is mounted and is Zotero's data directory."
    )
    return SourceError("source_unreachable", message, transient=True, path=str(directory))


def connect(directory: Path) -> sqlite3.Connection:
    cache = _cache()
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    prefix = digest(str(directory))
    for attempt in range(_ATTEMPTS):
        time.sleep(attempt * 0.2)
        if not (directory / _FILES[0]).is_file():
            raise unreadable(directory)
        # A log may vanish mid-copy, and another process may sweep away the copy just made.
        with contextlib.suppress(FileNotFoundError):
            state = _state(directory)
            copy = cache / f"{prefix}-{digest(state)}.sqlite"
            if copy.exists() or _make(directory, state, copy):
                forget(directory, but=copy)
                with contextlib.suppress(sqlite3.OperationalError):
                    return sqlite3.connect(f"{copy.as_uri()}?mode=ro&immutable=1", uri=True)
    message = gettext_noop("Zotero kept writing to its database. Try again when it has finished syncing.")
    raise SourceError("listing_incomplete", message, transient=True)


def _state(directory: Path) -> dict[str, str]:
    return {name: fingerprint((directory / name).stat()) for name in _FILES if (directory / name).exists()}


def _make(directory: Path, state: dict[str, str], copy: Path) -> bool:
    with tempfile.TemporaryDirectory(dir=copy.parent) as folder:
        for name in state:
            shutil.copyfile(directory / name, Path(folder, name))
        if _state(directory) != state:
            return False
        with contextlib.closing(sqlite3.connect(Path(folder, _FILES[0]))) as database:
            database.execute("PRAGMA journal_mode=DELETE")  # folds the log in, or rolls back unfinished work
        Path(folder, _FILES[0]).replace(copy)
    return True


def forget(directory: Path, but: Path | None = None) -> None:
    for copy in set(_cache().glob(f"{digest(str(directory))}-*.sqlite")) - {but}:
        copy.unlink(missing_ok=True)


def expire() -> None:
    """A copy holds private notes, and only the host that disconnects its source hears of that."""
    for copy in _cache().glob("*.sqlite"):
        with contextlib.suppress(FileNotFoundError):
            if copy.stat().st_mtime < time.time() - _KEPT_SECONDS:
                copy.unlink()


def _cache() -> Path:
    return settings.CACHE_DIR / "zotero"

"""Keeps this host's disposable files within bounds."""

import shutil
import time
from contextlib import suppress

from django.conf import settings

SECONDS_BETWEEN_ROUNDS = 600
ABANDONED_AFTER_SECONDS = 24 * 3600


def tidy() -> None:
    _remove_abandoned_scratch()
    _trim_cache()


def _remove_abandoned_scratch() -> None:
    """What killed processes left behind."""
    for path in settings.FILE_UPLOAD_TEMP_DIR.iterdir():
        with suppress(FileNotFoundError):
            if path.lstat().st_mtime > time.time() - ABANDONED_AFTER_SECONDS:
                continue
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()


def _trim_cache() -> None:
    """Those longest unused go first."""
    entries = []
    for path in settings.CACHE_DIR.rglob("*"):
        with suppress(FileNotFoundError):
            if path.is_file() and (found := path.stat()).st_size:  # empty files are locks
                entries.append((max(found.st_atime, found.st_mtime), found.st_size, path))
    excess = sum(size for _, size, _ in entries) - settings.CACHE_BYTES
    for used_at, size, path in sorted(entries):
        if excess <= 0 or used_at > time.time() - SECONDS_BETWEEN_ROUNDS:  # it may be about to be opened
            return
        path.unlink(missing_ok=True)
        excess -= size

"""The file storage as a whole, for backups and checks."""

import hashlib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from botocore.exceptions import BotoCoreError, ClientError
from django.core.files.storage import default_storage

from citedrag.errors import Refusal
from sources import files

SHA256 = re.compile(r"[0-9a-f]{64}")


def stored_hashes() -> set[str]:
    root = files.name("0" * 64).partition("/")[0]
    try:
        folders = default_storage.listdir(root)[0]
    except FileNotFoundError:
        return set()
    names = (name for folder in folders for name in default_storage.listdir(f"{root}/{folder}")[1])
    return {name for name in names if SHA256.fullmatch(name)}


def is_intact(sha256: str, copy_to: IO[bytes] | None = None) -> bool:
    """Reads the file from storage itself, not from this host's cache."""
    digest = hashlib.sha256()
    with files.open(sha256) as file:
        while chunk := file.read(2**20):
            digest.update(chunk)
            if copy_to:
                copy_to.write(chunk)
    return digest.hexdigest() == sha256


@contextmanager
def reachable() -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        message = f"The S3 store cannot be used ({error}); check CITEDRAG_S3_* and the AWS_* keys."
        raise Refusal("storage_unreachable", message) from error

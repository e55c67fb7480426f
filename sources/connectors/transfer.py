"""Bytes into a staging file, never more than the limit."""

import lzma
import zipfile
import zlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import IO

from django.utils.translation import gettext_noop

from sources.connectors.protocol import SourceError
from sources.parsing.errors import MESSAGES
from sources.parsing.limits import MB

# RuntimeError is how zipfile reports a password or an unknown compression method.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, ValueError, OSError)


def write_chunks(chunks: Iterable[bytes], destination: Path, max_bytes: int, declared: int = 0) -> None:
    """A declared size that is too large is refused before anything is read."""
    too_large = SourceError("too_large", MESSAGES["too_large"], detail=max_bytes // MB)
    if declared > max_bytes:
        raise too_large
    with destination.open("wb") as file:
        for chunk in chunks:
            if file.tell() + len(chunk) > max_bytes:
                raise too_large
            file.write(chunk)


def write_stream(stream: IO[bytes], destination: Path, max_bytes: int, declared: int = 0) -> None:
    write_chunks(iter(partial(stream.read, MB), b""), destination, max_bytes, declared)


def damaged_zip() -> SourceError:
    message = gettext_noop("The zip file is damaged or needs a password. Make it again, without a password.")
    return SourceError("damaged_zip", message)


def extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, destination: Path, max_bytes: int) -> None:
    """The member's own name plays no part in where it is written."""
    try:
        with archive.open(member) as stream:
            write_stream(stream, destination, max_bytes, member.file_size)
    except ZIP_ERRORS as error:
        raise damaged_zip() from error

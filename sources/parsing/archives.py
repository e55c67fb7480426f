"""Open the zip files that docx, pptx, epub and web snapshots are, within the limits."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sources.parsing import limits
from sources.parsing.errors import ParseError


@contextmanager
def open_archive(path: Path) -> Iterator[zipfile.ZipFile]:
    """Nothing is unpacked to disk, and `zipfile` reads no more of a member than the size that it declares."""
    if not zipfile.is_zipfile(path):
        raise ParseError("truncated")  # the list of members comes last
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if len(members) > limits.MAX_ARCHIVE_MEMBERS:
                raise ParseError("too_many_members", f"{limits.MAX_ARCHIVE_MEMBERS:,}")
            if sum(member.file_size for member in members) > limits.MAX_UNPACKED_BYTES:
                raise ParseError("archive_too_large", f"{limits.MAX_UNPACKED_BYTES // limits.MB:,}")
            if any(m.file_size > limits.MAX_FILE_BYTES and m.filename.endswith(("ml", ".htm")) for m in members):
                raise ParseError("archive_too_large", str(limits.MAX_FILE_BYTES // limits.MB))
            if any(member.flag_bits & 1 for member in members):
                raise ParseError("password")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, OSError, ValueError) as error:
        raise ParseError("damaged") from error

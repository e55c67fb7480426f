"""The files that come with a bibliography: none, the rest of its zip, or a folder on the server."""

import os
import zipfile
from pathlib import Path
from uuid import uuid4

from django.conf import settings
from django.utils.translation import gettext_noop

from sources.connectors.folder import inside
from sources.connectors.protocol import SourceError
from sources.connectors.transfer import extract
from sources.parsing.errors import ParseError
from sources.parsing.limits import MAX_FILE_BYTES, MB
from sources.parsing.text import decode

MAX_FILES = 200_000
_UTF8_NAME = 0x800


class Bundle:
    """Holds nothing. Names are relative paths with forward slashes."""

    def names(self) -> list[str]:
        return []

    def path(self, name: str) -> Path:
        raise NotImplementedError


class FolderBundle(Bundle):
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def names(self) -> list[str]:
        names: list[str] = []
        for folder, subfolders, files in os.walk(self.root):
            subfolders[:] = [name for name in subfolders if not name.startswith(".")]
            names += [Path(folder, name).relative_to(self.root).as_posix() for name in files]
            if len(names) > MAX_FILES:
                message = gettext_noop(
                    "The folder holds more than %(count)s files. Name the one with the attachments, with --files."
                )
                raise SourceError("too_many_files", message, count=MAX_FILES)
        return names

    def path(self, name: str) -> Path:
        return inside(self.root, self.root / name)


class ZipBundle(Bundle):
    """Members are unpacked when asked for, each under a random name."""

    def __init__(self, archive: zipfile.ZipFile, scratch: Path) -> None:
        members = [member for member in archive.infolist() if not member.is_dir()]
        limit = 2 * settings.MAX_UPLOAD_BYTES
        if len(members) > MAX_FILES or sum(member.file_size for member in members) > limit:
            message = gettext_noop("The zip holds more than %(count)s files or %(size)s MB. Split it into parts.")
            raise SourceError("archive_too_large", message, count=MAX_FILES, size=limit // MB)
        self._archive, self._scratch = archive, scratch
        self._unpacked: dict[str, Path] = {}
        self._members = {
            name: member
            for name, member in zip(_names(members), members, strict=True)
            if not name.startswith("__MACOSX/") and not name.rpartition("/")[2].startswith(".")
        }

    def names(self) -> list[str]:
        return list(self._members)

    def path(self, name: str) -> Path:
        if name not in self._unpacked:
            destination = self._scratch / uuid4().hex
            extract(self._archive, self._members[name], destination, MAX_FILE_BYTES)
            self._unpacked[name] = destination
        return self._unpacked[name]


def _names(members: list[zipfile.ZipInfo]) -> list[str]:
    """macOS and Chinese Windows write names in their own encoding without saying which."""
    unmarked = [member.filename for member in members if not member.flag_bits & _UTF8_NAME]
    try:
        meant = dict(zip(unmarked, decode("\n".join(unmarked).encode("cp437")).split("\n"), strict=True))
    except (ParseError, ValueError):
        meant = {}
    return [meant.get(member.filename, member.filename).replace("\\", "/") for member in members]

"""Folders and single files on the server."""

import os
import stat
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import ClassVar

from django import forms
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop, ngettext

from sources.connectors.protocol import (
    Attachment,
    Changes,
    Collection,
    Connector,
    Entry,
    Failure,
    Gone,
    Item,
    Known,
    Page,
    Query,
    SettingsForm,
    SourceError,
)
from sources.connectors.transfer import write_stream
from sources.parsing import SUFFIXES

# A name that is not UTF-8 reaches Python as lone surrogates, which PostgreSQL refuses: keys use private characters.
_TO_KEY = {0xDC00 + byte: 0x10FF00 + byte - 0x80 for byte in range(0x80, 0x100)}
_FROM_KEY = {private: surrogate for surrogate, private in _TO_KEY.items()}
# Documents that cannot be read are listed too, so that each is refused with advice rather than passed over in silence.
LISTED_SUFFIXES = {*SUFFIXES, ".doc", ".rtf", ".odt", ".ppt", ".odp", ".djvu", ".ps", ".mobi", ".caj"}
_HIDDEN = (".", "~$", "__MACOSX")
_SHOWN = dict.fromkeys(_FROM_KEY, "?")


def key_of(path: str | Path) -> str:
    return str(path).translate(_TO_KEY)


def inside(root: Path, path: str | Path) -> Path:
    """The real place of a path under `root`. One that leads out of it, by ".." or a link, is refused."""
    try:
        resolved = Path(os.path.realpath(root / path))
        if resolved.is_relative_to(os.path.realpath(root)):
            return resolved
    except ValueError:  # a NUL character
        pass
    message = gettext_noop("Its path leads outside the allowed folder, so it was not read. Put the file itself there.")
    raise SourceError("path_outside", message)


def _unreadable(path: Path | str, error: OSError) -> SourceError:
    message = gettext_noop("“%(name)s” could not be read (%(reason)s). Check that the server may read it.")
    return SourceError("attachment_unavailable", message, name=key_of(Path(path).name), reason=error.strerror or "")


def _unmounted(name: str) -> SourceError:
    message = gettext_noop(
        "The folder “%(name)s” is missing or empty, so nothing was changed. If it is on another disk, mount that disk."
    )
    return SourceError("folder_unavailable", message, transient=True, name=key_of(name))


def fingerprint(found: os.stat_result) -> str:
    """The inode's change time catches a file replaced by one of the same size and modification time."""
    return f"{found.st_dev}:{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"


class FolderForm(SettingsForm):
    staff_fields = ("path",)

    path = forms.CharField(label=_("Folder"), help_text=_("Its full path on the server. Subfolders are included."))

    def clean_path(self) -> str:
        path = Path(os.path.expanduser(self.cleaned_data["path"].strip("\"'")))  # noqa: PTH111 (Path's raises)
        if not path.is_absolute() or not os.path.isdir(path):  # noqa: PTH112 (likewise)
            raise forms.ValidationError(_("There is no such folder on the server. Give its full path."))
        return str(path.resolve())


class Folder(Connector):
    kind = "folder"
    label = _("Folder on the server")
    description = _("Papers in a folder that the server can read, such as a shared drive.")
    form: ClassVar[type[SettingsForm]] = FolderForm
    staff_only = True
    has_item_types = False
    parallel = 1000

    @cached_property
    def root(self) -> Path:
        return Path(self.settings["path"].translate(_FROM_KEY))

    def check(self) -> str:
        count = len(self._everything)
        found = ngettext("The folder has %(count)d document.", "The folder has %(count)d documents.", count)
        return found % {"count": count}

    def collections(self) -> list[Collection]:
        folders = {parent for key in self._everything for parent in PurePosixPath(key).parents[:-1]}
        return [
            Collection(str(each), each.name.translate(_SHOWN), str(each.parent) if each.parent.name else "")
            for each in sorted(folders)
        ]

    def browse(self, query: Query) -> Page:
        words = query.text.casefold().split()
        keys = [key for key in self.keys(query.collection) if all(word in key.casefold() for word in words)]
        shown = self.items(keys[query.offset : query.offset + query.limit])
        return Page(
            [item for item in shown if isinstance(item, Item)], query.offset + query.limit < len(keys), len(keys)
        )

    def keys(self, collection: str) -> Iterator[str]:
        prefix = f"{collection}/" if collection else ""
        return (key for key in self._everything if key.startswith(prefix))

    def items(self, keys: Sequence[str]) -> Iterator[Entry]:
        self._require_root()
        for key in keys:
            try:
                yield self._item(key)
            except SourceError as error:
                yield Failure(key, error)

    def changes(self, cursor: str, known: Mapping[str, Known]) -> Changes:
        self._require_root()
        changed = []
        for key, had in known.items():
            path = self.root / key.translate(_FROM_KEY)
            try:
                if had.removed or fingerprint(path.stat()) != had.version:
                    changed.append(key)
            except OSError:
                if not had.removed:
                    self._refuse_if_unmounted(path, had.version)
                    changed.append(key)
        return Changes(changed)

    def fetch(self, attachment: Attachment, destination: Path, max_bytes: int) -> None:
        path = self._path(attachment.locator["key"])
        try:
            original = path.open("rb")
        except FileNotFoundError:
            message = gettext_noop("The file is no longer there. Refresh the source, or put the file back.")
            raise SourceError("attachment_missing", message) from None
        except OSError as error:
            raise _unreadable(path, error) from None
        with original:
            write_stream(original, destination, max_bytes)

    def _path(self, key: str) -> Path:
        path = inside(self.root, key.translate(_FROM_KEY))
        if self.entry == "browse" and any(part.startswith(_HIDDEN) for part in PurePosixPath(key).parts):
            raise SourceError("file_hidden", gettext_noop("Hidden files are not imported. Rename it or its folder."))
        return path

    def _item(self, key: str) -> Item | Gone:
        path, name = self._path(key), PurePosixPath(key.translate(_SHOWN))
        try:
            found = path.stat()
            if stat.S_ISDIR(found.st_mode):  # listed only because it could not be entered
                os.scandir(path).close()
        except (FileNotFoundError, NotADirectoryError):
            return Gone(key)
        except OSError as error:
            raise _unreadable(path, error) from None
        if not stat.S_ISREG(found.st_mode):
            raise SourceError("attachment_unavailable", gettext_noop("This is not an ordinary file."))
        version = fingerprint(found)
        attachment = Attachment("file", name.name, version, found.st_size or 1, {"key": key})
        folders = [] if name.is_absolute() else list(name.parent.parts)
        return Item(key, version, label=name.name, collections=folders, attachments=[attachment])

    @cached_property
    def _everything(self) -> list[str]:
        """Documents, and folders that could not be read: those then fail with their reason."""
        self._require_root()
        keys, folders = [], [""]
        while folders:
            prefix = folders.pop()
            try:
                with os.scandir(self.root / prefix) as found:
                    entries = [each for each in found if not each.name.startswith(_HIDDEN)]
            except OSError as error:
                if not prefix:
                    raise _unreadable(self.root, error) from None
                keys.append(prefix.rstrip("/"))
                continue
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{prefix}{entry.name}/")
                elif f".{entry.name.rpartition('.')[2].lower()}" in LISTED_SUFFIXES or self._is_link_to_elsewhere(
                    entry
                ):
                    keys.append(prefix + entry.name)
        return sorted(map(key_of, keys), key=str.casefold)

    def _is_link_to_elsewhere(self, entry: os.DirEntry[str]) -> bool:
        linked_folder = entry.is_symlink() and os.path.isdir(entry)  # noqa: PTH112
        return linked_folder and not Path(entry).resolve().is_relative_to(self.root)

    def _require_root(self) -> None:
        if not os.path.isdir(self.root):  # noqa: PTH112
            raise _unmounted(self.root.name)

    def _refuse_if_unmounted(self, missing: Path, version: str) -> None:
        """An unmounted disk leaves an empty folder behind: the root, or one on another device than its files were."""
        folder = next(parent for parent in missing.parents if os.path.isdir(parent))  # noqa: PTH112
        try:
            empty = not any(folder.iterdir())
        except OSError as error:
            raise _unreadable(folder, error) from None
        if empty and (folder == self.root or not version.startswith(f"{folder.stat().st_dev}:")):
            raise _unmounted(folder.name)


class Files(Folder):
    """Files named one by one on the command line. Members cannot browse them, so nothing beside them is exposed."""

    kind = "files"
    label = _("Files on the server")
    description = _("Files that were imported one by one with the import_path command.")
    entry = "none"
    form = SettingsForm
    single = True
    root = Path("/")

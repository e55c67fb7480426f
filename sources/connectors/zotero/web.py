"""A personal or group library on zotero.org."""

import base64
import zipfile
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from django import forms
from django.conf import settings
from django.utils.translation import gettext, gettext_lazy, gettext_noop

from sources.connectors.fields import batches, digest
from sources.connectors.protocol import Attachment, Changes, Item, Known, SettingsForm, SourceError
from sources.connectors.service import Service, reading_reply, unexpected_status
from sources.connectors.transfer import ZIP_ERRORS, damaged_zip, extract
from sources.connectors.zotero.api import ZoteroApi
from sources.connectors.zotero.base import BATCH, PERSONAL, another_library, found_items, library_choices, library_field
from sources.connectors.zotero.records import Record, filename, stored_name

_LINKED = gettext_noop(
    "%(name)s is a linked file: it is only on the computer of the person who added it. "
    "Convert it to a stored file in Zotero, or attach it to the paper here."
)
_UNAVAILABLE = {
    403: gettext_noop("The key may not read %(name)s. Allow it access to files, or ask the group's owner."),
    404: gettext_noop(
        "zotero.org does not hold %(name)s: it is on WebDAV, or has not been synced. "
        "Sync files to Zotero, import from the data directory, or attach it to the paper here."
    ),
}


class WebForm(SettingsForm):
    secret_fields = ("api_key",)

    api_key = forms.RegexField(
        r"\A[A-Za-z0-9]{1,100}\Z",
        strip=True,
        label=gettext_lazy("API key"),
        widget=forms.PasswordInput(attrs={"autocomplete": "off"}),
        help_text=gettext_lazy("Make one at zotero.org/settings/keys. Read-only access is enough."),
        error_messages={"invalid": gettext_lazy("A key has only letters and digits. Copy it again from zotero.org.")},
    )
    library = library_field()


class ZoteroWeb(ZoteroApi):
    kind = "zotero_web"
    label = "Zotero"
    description = gettext_lazy("Your own or a group's library on zotero.org. Paste a key, then pick the library.")
    form = WebForm

    @cached_property
    def service(self) -> Service:
        return Service("Zotero", settings.ZOTERO_URL, self.stop, account=self.settings["api_key"], trust_own_host=True)

    @cached_property
    def prefix(self) -> str:
        return self.settings.get("library") or self._key[0]

    @property
    def _headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self.settings['api_key']}", "Zotero-API-Version": "3"}

    @cached_property
    def _key(self) -> tuple[str, dict[str, Any]]:
        """Its owner, and its rights in their own library. pyzotero's key_info() would put the key in the URL."""
        response = self.checked(self.service.get("/keys/current", headers=self._headers))
        with reading_reply("Zotero"):
            key = response.json()
            return f"users/{int(key['userID'])}", dict((key.get("access") or {}).get("user", {}))

    def forbidden(self) -> SourceError:
        message = gettext_noop(
            "Zotero refused the key: it is mistyped or revoked, or may not read this library. "
            "Check it at zotero.org/settings/keys."
        )
        return SourceError("key_refused", message)

    def check(self) -> str:
        rights = self._key[1]
        if self.library == PERSONAL and not rights.get("library"):
            return gettext("The key works, but not for its owner's personal library. Pick a group.")
        found = found_items(self.count())
        if self.library == PERSONAL and self.include_notes and not rights.get("notes"):
            return f"{found} {gettext('The key may not read notes. Allow that at zotero.org/settings/keys.')}"
        return found

    def choices(self) -> dict[str, list[tuple[str, str]]]:
        user, rights = self._key
        return library_choices(user if rights.get("library") else None, self.groups(user))

    def glance(self, record: Record) -> Item:
        item = self.described(record, {})
        item.version = self.version(record, item)
        return item

    def version(self, record: Record, item: Item) -> str:
        """An item's own version ignores its files; their number and size come with it at no further request."""
        return f"{record['version']}.{digest([record['numChildren'], record['attachmentSize']])}"

    def cursor(self) -> str:
        return f"{self.prefix}@{self.call('item_versions', limit=1).version}"

    def changes(self, cursor: str, known: Mapping[str, Known]) -> Changes:
        library, _, since = cursor.partition("@")
        if library and library != self.prefix and self.library == PERSONAL and library.startswith("users/"):
            raise another_library()  # the key was replaced by another person's
        if library != self.prefix:
            return Changes(list(known), self.cursor())
        edited = self.call("item_versions", since=since, includeTrashed=1)
        now = f"{self.prefix}@{edited.version}"
        if now == cursor:
            return Changes([], cursor, quiet=True)
        if edited.version < int(since):
            return Changes(list(known), now)
        with reading_reply("Zotero"):
            erased = self.call("deleted", since=since).body
            collections = self.call("collection_versions", since=since).body
            if erased["collections"]:  # there is no asking who was in them
                return Changes(list(known), now)
            owner = {child: key for key, had in known.items() for child in had.children}
            touched = {*edited.body, *erased["items"]}
            for batch in batches([key for key in edited.body if key not in known], BATCH):
                touched |= {record.get("parentItem", "") for record in self.records(batch).values()}
            for collection in collections:
                if collection not in self.collection_names:
                    return Changes(list(known), now)
                touched.update(self.member_keys(collection))
            touched |= {owner[key] for key in touched if key in owner}
        return Changes([key for key in known if key in touched], now)

    def attachment(self, record: Record) -> Attachment:
        locator = {"linked": record["linkMode"] == "linked_file", "name": stored_name(record)}
        return Attachment(record["key"], filename(record), record.get("md5") or "", locator=locator)

    def fetch(self, attachment: Attachment, destination: Path, max_bytes: int) -> None:
        """Not pyzotero's file(), which holds it all in memory and takes a snapshot's first member for the page."""
        if attachment.locator["linked"]:
            raise SourceError("attachment_unavailable", _LINKED, name=attachment.filename)
        path = f"/{self.prefix}/items/{attachment.key}/file"
        response = self.service.download(path, destination, max_bytes, self._headers)
        if response.status_code in _UNAVAILABLE and not response.history:
            raise SourceError("attachment_unavailable", _UNAVAILABLE[response.status_code], name=attachment.filename)
        if response.status_code != 200:
            raise unexpected_status("Zotero", response.status_code)
        if any(hop.headers.get("zotero-file-compressed") == "Yes" for hop in response.history):
            _unzip(destination, attachment.locator["name"], max_bytes)


def _unzip(path: Path, name: str, max_bytes: int) -> None:
    """Replaces the zip with the file that it was made for, which a rename in Zotero leaves under its old name."""
    zipped = path.replace(path.with_name(path.name + ".zip"))
    names = (name, base64.b64encode(name.encode()).decode() + "%ZB64")
    suffix = PurePosixPath(name).suffix
    try:
        with zipfile.ZipFile(zipped) as archive:
            member = max(
                archive.infolist(), key=lambda m: (m.filename in names, m.filename.endswith(suffix), m.file_size)
            )
            extract(archive, member, path, max_bytes)
    except ZIP_ERRORS as error:
        raise damaged_zip() from error
    finally:
        zipped.unlink()

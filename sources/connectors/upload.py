"""Files that members send from a browser or through the API."""

from pathlib import Path
from uuid import uuid4

from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.utils.translation import gettext_lazy as _

from sources import files
from sources.connectors.protocol import Attachment, Connector, Item


class Upload(Connector):
    kind = "upload"
    label = _("Uploads")
    entry = "none"
    single = True
    refreshable = False
    has_item_types = False
    parallel = 1000


def on_disk(sent: UploadedFile, scratch: Path) -> Path:
    if isinstance(sent, TemporaryUploadedFile):
        return Path(sent.temporary_file_path())
    path = scratch / uuid4().hex
    with path.open("wb") as copy:
        copy.writelines(sent.chunks())
    return path


def item_for(sent: UploadedFile, scratch: Path, key_prefix: str = "") -> Item:
    """Keyed by content, since two different papers are often both called paper.pdf."""
    path, name = on_disk(sent, scratch), sent.name or "file"
    sha256 = files.digest(path)
    attachment = Attachment("file", name, path=str(path), stored=sha256)
    return Item(key_prefix + sha256, label=name, attachments=[attachment])

"""Three short invented documents, so that a newcomer can try everything with no files and no network."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from django.utils.translation import gettext as translate
from django.utils.translation import gettext_lazy as _

from sources.connectors.protocol import Attachment, Connector, Entry, Gone, Item, Page, Query

FOLDER = Path(__file__).with_name("samples")


class Sample(Connector):
    kind = "sample"
    label = _("Sample documents")
    description = _("Three short invented studies of street trees and heat, to try things with. Nothing is downloaded.")
    single = True
    has_item_types = False

    def check(self) -> str:
        return translate("The samples come with citedrag.")

    def browse(self, query: Query) -> Page:
        found = [item for item in map(_item, self.keys("")) if query.text.casefold() in item.title.casefold()]
        return Page(found[query.offset : query.offset + query.limit], total=len(found))

    def keys(self, collection: str) -> Iterator[str]:
        return (path.name for path in sorted(FOLDER.glob("*.md")))

    def items(self, keys: Sequence[str]) -> Iterator[Entry]:
        present = set(self.keys(""))
        return (_item(key) if key in present else Gone(key) for key in keys)

    def fetch(self, attachment: Attachment, destination: Path, max_bytes: int) -> None:
        shutil.copyfile(FOLDER / attachment.filename, destination)


def _item(key: str) -> Item:
    content = (FOLDER / key).read_bytes()
    version = hashlib.sha256(content).hexdigest()
    return Item(
        key,
        version,
        item_type="report",
        title=content.decode().splitlines()[0].removeprefix("# "),
        creators=[{"family": "citedrag samples", "given": ""}],
        tags=["sample"],
        attachments=[Attachment("file", key, version, len(content))],
    )

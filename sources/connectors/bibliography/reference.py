"""What each format's reader gives."""

from dataclasses import dataclass, field

from django.utils.translation import gettext_noop

from sources.connectors.protocol import Item, SourceError


@dataclass
class Reference:
    """One entry of a bibliography. With an error, `item` holds only a label."""

    item: Item
    files: list[str] = field(default_factory=list)  # paths as the entry writes them
    error: SourceError | None = None

    @classmethod
    def unreadable(cls, label: str, line: int) -> "Reference":
        message = gettext_noop(
            "The entry at line %(line)s could not be read. Look there for an unclosed brace or quote, or a lost =."
        )
        return cls(Item("", label=label), error=SourceError("entry_unreadable", message, line=line))

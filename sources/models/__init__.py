from sources.models.jobs import ImportItem, ImportJob
from sources.models.origins import DocumentLink, Source, SourceItem, Tombstone
from sources.models.papers import DiscardedFile, Document, Paper

__all__ = [
    "DiscardedFile",
    "Document",
    "DocumentLink",
    "ImportItem",
    "ImportJob",
    "Paper",
    "Source",
    "SourceItem",
    "Tombstone",
]

"""Which paper an item belongs to: one for the same DOI, arXiv id or file, unless the records say otherwise."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import Q

from citedrag.workspaces.models import Workspace
from sources import metadata
from sources.holdings import Holding, Shelf
from sources.imports.reading import Work
from sources.imports.records import ATTACHED, NOTES_KEY
from sources.models import Document, Paper, SourceItem


@dataclass
class Claim:
    """What one item says that it is."""

    source_id: UUID
    doi: str  # as its source states it: a DOI read from a file may be that of another version
    title: str
    identities: set[str]

    @classmethod
    def of(cls, item: SourceItem, files: dict[str, dict[str, Any]]) -> "Claim":
        identities = {f"file:{sha256}" for sha256 in files}
        if item.library == ATTACHED:
            return cls(item.source_id, "", "", identities)
        known = next(iter(files.values()), {}) | item.metadata
        identities |= metadata.identities(known)
        return cls(item.source_id, metadata.publisher_doi(item.metadata), known.get("title", ""), identities)

    def contradicts(self, other: "Claim") -> bool:
        if self.doi and other.doi and self.doi != other.doi:
            return True
        if self.source_id != other.source_id or not (self.title and other.title):
            return False
        # One library lists them apart under different titles, like chapters that share a book's DOI or PDF.
        if self.doi and other.doi:
            return not metadata.titles_agree(self.title, other.title)
        return metadata.title_key(self.title) != metadata.title_key(other.title)

    def resembles(self, other: "Claim") -> bool:
        return bool(self.identities & other.identities) or metadata.titles_agree(self.title, other.title)


def claim_of(work: Work, item: SourceItem) -> Claim:
    return Claim.of(item, {part.sha256: part.metadata for part in work.parts if part.key != NOTES_KEY})


def candidates(workspace: Workspace, works: Sequence[Work]) -> set[UUID]:
    """The papers that share an identity with any of these items."""
    # The workspace is checked here, since a fresh table's statistics would have the planner scan all of it.
    same = Q()
    for name in ("doi", "arxiv_id"):
        if values := {work.known[name] for work in works if name in work.known}:
            same |= Q(**{f"{name}__in": values})
    found = list(Paper.objects.filter(same).values_list("id", "workspace")) if same else []
    hashes = {part.sha256 for work in works for part in work.parts if part.key != NOTES_KEY}
    found += Document.objects.filter(sha256__in=hashes, status=Document.Status.READY).values_list("paper", "workspace")
    return {paper_id for paper_id, workspace_id in found if workspace_id == workspace.id}


class Matcher:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        self._by_identity: dict[str, dict[UUID, None]] = defaultdict(dict)
        for holding in sorted(shelf.holdings.values(), key=lambda each: each.paper.created_at):
            files = {f"file:{document.sha256}" for document in holding.documents if not document.is_note}
            self.note(holding, files | metadata.identities(vars(holding.paper)))

    def note(self, holding: Holding, identities: set[str]) -> None:
        for identity in identities:
            self._by_identity[identity][holding.paper.id] = None

    def find(self, item: SourceItem, claim: Claim, current: Holding | None) -> list[Holding]:
        """Every paper that is this item. They agree among themselves, and the first is the one to keep."""
        found, agreed = [], [claim]
        if current:
            others = list(_claims(current, but=item))
            peers = [other for other in others if other.title]
            stays = not peers or item.library == ATTACHED or any(map(claim.resembles, peers))
            if stays and not any(map(claim.contradicts, others)):
                found.append(current)
                agreed += others
        for identity in sorted(claim.identities):
            for paper_id in self._by_identity[identity]:
                holding = self.shelf.holdings.get(paper_id) or self.shelf.merged[paper_id]
                if holding is current or holding in found:
                    continue
                if not any(theirs.contradicts(ours) for theirs in _claims(holding) for ours in agreed):
                    found.append(holding)
                    agreed += _claims(holding)
        return found


def _claims(holding: Holding, but: SourceItem | None = None) -> Iterator[Claim]:
    files: dict[int, dict[str, Any]] = defaultdict(dict)
    for link in holding.links:
        if not link.document.is_note:
            files[id(link.item)][link.document.sha256] = link.document.metadata
    return (Claim.of(item, files[id(item)]) for item in holding.items if item is not but)

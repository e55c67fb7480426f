"""Which paper an item belongs to: one for the same DOI, arXiv id or file, unless the records say otherwise."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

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
    attached: bool = False  # a member put it on its paper by hand

    @classmethod
    def of(cls, item: SourceItem, files: dict[str, dict[str, Any]]) -> "Claim":
        identities = {f"file:{sha256}" for sha256 in files}
        if item.library == ATTACHED:
            return cls(item.source_id, "", "", identities, attached=True)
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
        same_title = self.title and other.title and metadata.titles_agree(self.title, other.title)
        return bool(self.identities & other.identities or same_title)


def claim_of(work: Work, item: SourceItem) -> Claim:
    return Claim.of(item, {part.sha256: part.metadata for part in work.parts if part.key != NOTES_KEY})


def candidates(workspace: Workspace, works: Sequence[Work]) -> dict[UUID, set[str]]:
    """The papers that share an identity with any of these items, each with those identities."""
    # The workspace is checked here, since a fresh table's statistics would have the planner scan all of it.
    found: list[tuple[UUID, UUID, str]] = []
    for name in ("doi", "arxiv_id"):
        papers = Paper.objects.filter(**{f"{name}__in": {work.known[name] for work in works if name in work.known}})
        found += [(row[0], row[1], f"{name}:{row[2]}") for row in papers.values_list("workspace", "id", name)]
    hashes = {part.sha256 for work in works for part in work.parts if part.key != NOTES_KEY}
    # Retired documents too: a file that was moved may leave its old place before it is seen in the new.
    documents = Document.objects.filter(sha256__in=hashes).values_list("workspace", "paper", "sha256")
    found += [(workspace_id, paper_id, f"file:{sha256}") for workspace_id, paper_id, sha256 in documents]
    identities = defaultdict(set)
    for workspace_id, paper_id, identity in found:
        if workspace_id == workspace.id:
            identities[paper_id].add(identity)
    return identities


class Matcher:
    def __init__(self, shelf: Shelf, candidates: dict[UUID, set[str]]) -> None:
        self.shelf = shelf
        self._by_identity: dict[str, dict[UUID, None]] = defaultdict(dict)
        for holding in sorted(shelf.holdings.values(), key=lambda each: each.paper.created_at):
            self.note(holding, candidates.get(holding.paper.id, set()))

    def note(self, holding: Holding, identities: set[str]) -> None:
        for identity in identities:
            self._by_identity[identity][holding.paper.id] = None

    def find(self, item: SourceItem, claim: Claim, current: Holding | None) -> list[Holding]:
        """Every paper that is this item. They agree among themselves, and the first is the one to keep."""
        found, agreed = [], [claim]
        if current:
            others = _claims(current, but=item)
            peers = [other for other in others if not other.attached]
            stays = not peers or claim.attached or any(map(claim.resembles, peers))
            if stays and not any(map(claim.contradicts, others)):
                found.append(current)
                agreed += others
        for identity in sorted(claim.identities):
            for paper_id in self._by_identity[identity]:
                holding = self.shelf.holdings.get(paper_id) or self.shelf.merged[paper_id]
                if holding is current or holding in found:
                    continue
                theirs = _claims(holding)
                still_has = metadata.identities(vars(holding.paper)).union(*(each.identities for each in theirs))
                if theirs and identity not in still_has:
                    continue
                if not any(one.contradicts(other) for one in theirs for other in agreed):
                    found.append(holding)
                    agreed += theirs
        return found


def _claims(holding: Holding, but: SourceItem | None = None) -> list[Claim]:
    files: dict[int, dict[str, Any]] = defaultdict(dict)  # by id(), since an unsaved item has no hash
    for link in holding.links:
        if not link.document.is_note:
            files[id(link.item)][link.document.sha256] = link.document.metadata
    return [Claim.of(item, files[id(item)]) for item in holding.items if item is not but and not item.removed]

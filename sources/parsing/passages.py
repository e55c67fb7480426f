"""Gather a document's headings and paragraphs into passages. Every format ends here."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from sources.parsing import references
from sources.parsing.cleaning import clean
from sources.parsing.errors import check_text_size
from sources.parsing.names import plausible_title
from sources.parsing.sections import ABSTRACT
from sources.parsing.sentences import CJK, split_sentences
from sources.parsing.types import Kind, Passage, Sentence

PASSAGE_LENGTH = 980  # passages are evened out below this, so they average less
MAX_HEADING = 200
MINOR = 9  # the level of a heading that does not state one
_MAX_ABSTRACT = 4_000  # beyond this, the heading that ends it was missed
_CJK_RUN = re.compile(f"[{CJK}]+")


@dataclass(slots=True)
class Heading:
    text: str
    level: int = 1


@dataclass(slots=True)
class Paragraph:
    sentences: list[Sentence]
    kind: Kind = "body"

    @classmethod
    def of(cls, text: str, kind: Kind = "body") -> "Paragraph":
        return cls([Sentence(sentence) for sentence in split_sentences(clean(text))], kind)

    @classmethod
    def row(cls, cells: Iterable[str]) -> "Paragraph":
        """A table row is cited whole, unless it holds too much text for one quote."""
        text = " | ".join(filter(None, map(clean, cells)))
        return cls([Sentence(text)], "table") if 0 < len(text) <= 400 else cls.of(text, "table")

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)


Block = Heading | Paragraph


@dataclass(slots=True)
class _Section:
    path: list[Heading]
    paragraphs: list[Paragraph] = field(default_factory=list)


def build_passages(blocks: Iterable[Block], title: str = "") -> list[Passage]:
    sections = _sections(blocks, title)
    passages = [passage for section in sections for passage in _section_passages(section)]
    if passages:
        return passages
    # A document of headings alone is still to be found by them.
    return list(_cut("", "body", [Sentence(section.path[-1].text) for section in sections if section.path]))


def opening_title(blocks: list[Block]) -> str:
    """The heading that opens a document, if no later one ranks with it."""
    headings = [block for block in blocks if isinstance(block, Heading) and block.text]
    if not headings or not any(block is headings[0] for block in blocks[:3]):
        return ""
    first, *others = headings
    return "" if any(other.level <= first.level < MINOR for other in others) else plausible_title(first.text)


def abstract_of(passages: list[Passage]) -> str:
    return " ".join(passage.text for passage in passages[:12] if passage.kind == "abstract")


def _sections(blocks: Iterable[Block], title: str) -> list[_Section]:
    sections = [_Section([])]
    size = 0
    for block in blocks:
        size += len(block.text)
        check_text_size(size)
        if isinstance(block, Heading) and len(block.text) > MAX_HEADING:
            block = Paragraph.of(block.text)
        if isinstance(block, Paragraph):
            if block.sentences:
                sections[-1].paragraphs.append(block)
        else:
            parents = [above for above in sections[-1].path if above.level < block.level and above.text != title]
            text = clean(block.text)  # a heading without text only closes a section
            sections.append(_Section([*parents, Heading(text, block.level)] if text else parents))
    return sections


def _section_passages(section: _Section) -> Iterator[Passage]:
    names = [heading.text for heading in section.path]
    listing = any(map(references.is_heading, names))
    name = "" if listing else " › ".join(names[:1] + names[1:][-1:])
    abstract_room = _MAX_ABSTRACT if any(ABSTRACT.fullmatch(part) for part in names) else 0
    # Captions, tables and notes are kept apart, so that they never interrupt the running text.
    by_kind: dict[Kind, list[list[Sentence]]] = {}
    previous: Kind | None = None
    for paragraph in _without_references(section.paragraphs, listing):
        kind = paragraph.kind
        if abstract_room > 0 and kind == "body":
            kind, abstract_room = "abstract", abstract_room - len(paragraph.text)
        groups = by_kind.setdefault(kind, [])
        if not groups or (kind == "table" and previous != "table"):
            groups.append([])
        groups[-1] += paragraph.sentences
        previous = kind
    for kind, groups in by_kind.items():
        for sentences in groups:
            yield from _cut(name, kind, sentences)


def _without_references(paragraphs: list[Paragraph], listing: bool) -> Iterator[Paragraph]:
    for paragraph in paragraphs:
        text = paragraph.text
        if listing and references.is_prose(text):
            listing = False
        elif not listing and references.is_numbered_entry(text):
            continue
        if not listing or paragraph.kind in ("caption", "table"):
            yield paragraph


def _length(text: str) -> int:
    """Length in English characters; a Chinese one costs a model about as much as three."""
    return len(text) + 1 + (0 if text.isascii() else 2 * sum(map(len, _CJK_RUN.findall(text))))


def _cut(section: str, kind: Kind, sentences: list[Sentence]) -> Iterator[Passage]:
    """Cut into passages of even length, so that none is a stub."""
    lengths = [_length(sentence.text) for sentence in sentences]
    remaining = sum(lengths)
    start = 0
    while start < len(sentences):
        target = remaining / math.ceil(remaining / PASSAGE_LENGTH)
        end, size = start + 1, lengths[start]
        while end < len(sentences) and size + lengths[end] / 2 <= target:
            size += lengths[end]
            end += 1
        yield Passage(section, kind, sentences[start:end])
        remaining -= size
        start = end

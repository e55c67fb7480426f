"""What reading a file yields."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from sources.parsing.errors import ParseError

__all__ = ["Box", "Kind", "Metadata", "ParseError", "Parsed", "Passage", "Progress", "Sentence"]

# "front" is what stands before the first section (title, authors); "note" is a footnote or side note.
Kind = Literal["body", "abstract", "caption", "table", "front", "note"]


class Progress(Protocol):
    def __call__(self, page: int, pages: int, /) -> None:
        """Work on this page starts; page 0 stands for work on the file as a whole."""


class Box(NamedTuple):
    """A rectangle on a sheet (from 1), in fractions of the page as displayed, from its top left."""

    page: int
    x0: float
    y0: float
    x1: float
    y1: float


@dataclass(slots=True)
class Sentence:
    """The unit of citation. `page` is where it starts; formats without pages use 1 and no boxes."""

    text: str
    page: int = 1
    boxes: list[Box] = field(default_factory=list)


@dataclass(slots=True)
class Passage:
    """The unit of search: consecutive sentences of one section."""

    section: str
    kind: Kind
    sentences: list[Sentence]

    @property
    def text(self) -> str:
        return " ".join(sentence.text for sentence in self.sentences)


@dataclass(slots=True)
class Metadata:
    """What the file says of itself; empty where it says nothing reliable."""

    title: str = ""
    creators: list[dict[str, str]] = field(default_factory=list)  # {"family", "given"}
    year: int | None = None
    doi: str = ""
    arxiv_id: str = ""
    abstract: str = ""


@dataclass(slots=True)
class Parsed:
    format: str  # pdf, text, markdown, html, jats, docx, pptx or epub
    metadata: Metadata
    passages: list[Passage]
    page_labels: list[str] = field(default_factory=list)  # the printed number of each sheet; PDF only
    unread_pages: list[int] = field(default_factory=list)  # damaged, or illegible even to OCR
    ocr_pages: list[int] = field(default_factory=list)  # waiting for a pass with ocr=True

    @property
    def page_count(self) -> int:
        return len(self.page_labels)

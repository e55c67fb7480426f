"""A document as the reader shows it: one printed page or one stretch of text, with a highlight."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import patch_vary_headers

from sources.library import parameters, sheets
from sources.models import Document
from sources.parsing.types import ParseError
from sources.search.models import Passage

PASSAGES_PER_PART = 40  # formats without pages are read in parts of this size
LONGEST_SPAN = 20  # sheets; a passage can run on past pages of figures


@dataclass(frozen=True)
class Highlight:
    quote: str
    page: int
    boxes: Sequence[Sequence[float]]
    passage: Passage | None  # None once the text is no longer indexed
    sentences: Sequence[int] = ()


def highlight_in(passage: Passage, sentence: int | None) -> Highlight:
    """One sentence, or else the whole passage."""
    every = range(len(passage.sentences))
    places = [sentence] if sentence is not None and sentence in every else every
    chosen = [passage.sentences[place] for place in places]
    return Highlight(
        quote=" ".join(each["text"] for each in chosen),
        page=chosen[0]["page"] if chosen else passage.page,
        boxes=[box for each in chosen for box in each["boxes"]],
        passage=passage,
        sentences=places,
    )


def find_quote(document: Document, quote: str, passage_id: int | None, sentence: int | None) -> Highlight | None:
    """Where a quote stands now. Indexing a file again gives its passages new ids, so the ids given are only hints."""
    passages = Passage.objects.filter(document__paper=document.paper_id, document__sha256=document.sha256)
    holders = passages.filter(text__contains=quote).order_by("position")
    passage = (passages.filter(pk=passage_id).first() if passage_id else None) or holders.first()
    if passage is None:
        return None
    if passage.pk != passage_id:
        sentence = next((place for place, each in enumerate(passage.sentences) if quote in each["text"]), None)
    return highlight_in(passage, sentence)


def respond(request: HttpRequest, context: dict[str, Any]) -> HttpResponse:
    """The reader alone, for the panel beside an answer; as a whole page for a link opened by itself."""
    template = "library/_reader.html" if request.headers.get("HX-Request") else "library/read.html"
    response = render(request, template, context)
    patch_vary_headers(response, ["HX-Request"])
    return response


def show(request: HttpRequest, document: Document, highlight: Highlight | None = None, **extra: Any) -> HttpResponse:
    has_pages = bool(document.page_labels)
    count = document.page_count if has_pages else max(1, -(-document.passage_count // PASSAGES_PER_PART))
    home = _home(highlight, has_pages)
    number = min(max(_asked_page(request, document) or home, 1), count)
    context: dict[str, Any] = {
        "document": document,
        "paper": document.paper,
        "is_note": document.is_note,
        "highlight": highlight,
        "has_pages": has_pages,
        "number": number,
        "count": count,
        "label": document.page_labels[number - 1] if has_pages else "",
        "home": home,
        "as_text": not has_pages or request.GET.get("view") == "text",
    }
    passages = context["passages"] = _passages(document, number, highlight)
    if not context["as_text"]:
        text = " ".join(sentence["text"] for passage in passages for sentence in passage["sentences"])
        boxes = [box[1:] for box in highlight.boxes if box[0] == number] if highlight else []
        context["continues"] = highlight is not None and any(box[0] > number >= home for box in highlight.boxes)
        with suppress(ParseError, FileNotFoundError):  # the page then shows as text, and says why
            context["sheet"] = sheets.sheet(document.sha256, number, boxes, text)
    return respond(request, context | extra)


def _home(highlight: Highlight | None, has_pages: bool) -> int:
    if highlight is None:
        return 1
    if has_pages:
        return highlight.page
    return highlight.passage.position // PASSAGES_PER_PART + 1 if highlight.passage else 1


def _asked_page(request: HttpRequest, document: Document) -> int | None:
    """A typed number is the printed one where the paper has it, and otherwise counts sheets."""
    typed = parameters.text(request.GET, "go")
    if typed in document.page_labels and typed:
        return document.page_labels.index(typed) + 1
    return parameters.number(request.GET, "go") or parameters.number(request.GET, "page")


def _passages(document: Document, number: int, highlight: Highlight | None) -> list[dict[str, Any]]:
    marked_passage, marked = (highlight.passage, highlight.sentences) if highlight else (None, ())
    passages = (marked_passage.document if marked_passage else document).passages.order_by("position")
    if document.page_labels:
        passages = passages.filter(sentences__contains=[{"page": number}], page__range=(number - LONGEST_SPAN, number))
    else:
        passages = passages[(number - 1) * PASSAGES_PER_PART : number * PASSAGES_PER_PART]
    shown = []
    for passage in passages:
        sentences = [
            {"text": sentence["text"], "marked": passage == marked_passage and place in marked}
            for place, sentence in enumerate(passage.sentences)
            if not document.page_labels or sentence["page"] == number
        ]
        if sentences:
            shown.append({"section": passage.section, "kind": passage.kind, "sentences": sentences})
    return shown

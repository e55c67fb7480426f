"""How papers are named in lists and references."""

from typing import Any

from django import template
from django.utils.translation import gettext as _

from sources.models import Document, Paper
from sources.search.language import UNSPACED_RUN

register = template.Library()


@register.filter
def byline(paper: Paper) -> str:
    """Family names: Lee; Lee & Diaz; Lee et al."""
    names = [creator["family"] for creator in paper.creators if creator.get("family")]
    return _("%(name)s et al.") % {"name": names[0]} if len(names) > 2 else " & ".join(names)


@register.filter
def author_year(paper: Paper | None) -> str:
    return " ".join(filter(None, [byline(paper), str(paper.year or "")])) if paper else ""


@register.filter
def full_name(creator: dict[str, str]) -> str:
    family, given = creator.get("family") or "", creator.get("given") or ""
    return family + given if UNSPACED_RUN.fullmatch(family + given) else f"{given} {family}".strip()


@register.filter
def printed_page(label: str) -> str:
    return _("p. %(page)s") % {"page": label} if label else ""


@register.filter
def place(found: Any) -> str:
    """Where a citation, a hit or a sentence of evidence stands: its printed page or, with no pages, its section."""
    fields = found if isinstance(found, dict) else vars(found)
    return printed_page(fields.get("page_label", "")) or fields.get("section", "")


@register.simple_tag
def reference(paper: Paper | None, title: str = "", where: str = "", note: bool = False) -> str:
    """One line of plain text, to follow a copied quotation. The title given stands in for a removed paper."""
    parts = [
        _("Team’s note") if note else "",
        author_year(paper),
        paper.title if paper else title,
        paper.venue if paper else _("Removed from the library"),
        where,
        _("Retracted") if paper and paper.retracted else "",
    ]
    line = " ".join(part if part[-1] in ".?!。" else f"{part}." for part in parts if part)
    return f"{line} https://doi.org/{paper.doi}" if paper and paper.doi else line


@register.filter
def printed(sheets: list[int], document: Document) -> str:
    """Sheets as their printed page numbers, with runs joined: "3, 7–9"."""
    labels, present = dict(enumerate(document.page_labels, 1)), set(sheets)
    firsts = [sheet for sheet in sorted(present) if sheet - 1 not in present]
    lasts = [sheet for sheet in sorted(present) if sheet + 1 not in present]
    runs = ([first] if first == last else [first, last] for first, last in zip(firsts, lasts, strict=True))
    return ", ".join("–".join(str(labels.get(sheet, sheet)) for sheet in run) for run in runs)

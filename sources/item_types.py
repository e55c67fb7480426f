"""Zotero's item types, which every source's records are mapped to."""

import re

from django.utils.translation import gettext_lazy as _

COMMON = {
    "journalArticle": _("Journal article"),
    "preprint": _("Preprint"),
    "conferencePaper": _("Conference paper"),
    "book": _("Book"),
    "bookSection": _("Book section"),
    "thesis": _("Thesis"),
    "report": _("Report"),
    "manuscript": _("Manuscript"),
    "document": _("Document"),
    "dataset": _("Dataset"),
    "standard": _("Standard"),
    "patent": _("Patent"),
    "case": _("Case"),
    "statute": _("Statute"),
    "presentation": _("Presentation"),
    "encyclopediaArticle": _("Encyclopedia article"),
    "magazineArticle": _("Magazine article"),
    "newspaperArticle": _("Newspaper article"),
    "blogPost": _("Blog post"),
    "webpage": _("Web page"),
}


def label(item_type: str) -> str:
    return str(COMMON.get(item_type) or re.sub("(?=[A-Z])", " ", item_type).capitalize())

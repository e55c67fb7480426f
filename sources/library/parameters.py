"""Reading what a form or an address sent."""

import uuid

from django.db.models import Q
from django.http import QueryDict

from citedrag.text import storable
from sources.search import Filters

MAX_TEXT_LENGTH = 1000
MAX_SEARCH_WORDS = 20


def text(data: QueryDict, name: str) -> str:
    return storable(data.get(name) or "").strip()[:MAX_TEXT_LENGTH]


def number(data: QueryDict, name: str) -> int | None:
    try:
        return int(text(data, name)[:12])
    except ValueError:
        return None


def all_words(data: QueryDict, *fields: str) -> Q:
    """Each word typed in the search box is in one of these fields."""
    words = text(data, "q").split()[:MAX_SEARCH_WORDS]
    return Q(*(Q(*((f"{field}__icontains", word) for field in fields), _connector=Q.OR) for word in words))


def identifier(value: str) -> uuid.UUID | None:
    try:
        return uuid.UUID(value)
    except ValueError:
        return None


def paper_ids(data: QueryDict) -> list[str]:
    """One field may hold many, between commas: a form can have only so many fields."""
    return [each for value in data.getlist("paper_ids") for each in value.split(",") if each]


def filters(data: QueryDict) -> Filters:
    """The fields of library/_filters.html."""
    return Filters.from_dict(
        {
            "paper_ids": paper_ids(data),
            "authors": text(data, "authors").replace("；", ";").split(";"),
            **{name: data.getlist(name) for name in ("collections", "tags", "item_types")},
            **{name: text(data, name) for name in ("year_from", "year_to")},
        }
    )

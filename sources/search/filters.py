"""Which papers a search may look in."""

import operator
import uuid
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from functools import reduce
from typing import TYPE_CHECKING, Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from citedrag.errors import Refusal
from citedrag.text import storable

if TYPE_CHECKING:
    from citedrag.workspaces.models import Workspace
    from sources.models import Paper

MAX_VALUES = 20_000
MAX_AUTHORS = 100


@dataclass(frozen=True)
class Filters:
    """A paper must pass every field that is set, and passes a list by matching any one of its values."""

    paper_ids: tuple[str, ...] = ()
    collections: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    year_from: int | None = None
    year_to: int | None = None
    item_types: tuple[str, ...] = ()

    @classmethod
    def from_dict(cls, given: Mapping[str, Any] | None) -> "Filters":
        names = [field.name for field in fields(cls)]
        values: dict[str, Any] = {}
        for name, value in (given or {}).items():
            if name not in names:
                message = _("There is no filter “%(name)s”. Use one of: %(names)s.")
                raise Refusal("bad_filter", message % {"name": name, "names": ", ".join(names)})
            if value is not None and value != "":
                values[name] = _clean(name, value)
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in asdict(self).items()
            if value not in (None, ())
        }

    def __bool__(self) -> bool:
        return self != Filters()

    def papers(self, workspace: "Workspace") -> "QuerySet[Paper]":
        conditions = {
            "pk__in": list(self.paper_ids),
            "collections__overlap": list(self.collections),
            "tags__overlap": list(self.tags),
            "item_type__in": list(self.item_types),
            "year__gte": self.year_from,
            "year__lte": self.year_to,
        }
        papers = workspace.papers.filter(**{key: value for key, value in conditions.items() if value not in (None, [])})
        return papers.filter(reduce(operator.or_, map(_written_by, self.authors), Q()))


def _written_by(name: str) -> Q:
    """One author whose name has all these words, in any order: "Ada Lovelace" finds "Lovelace, Ada"."""
    words = "".join(char if char.isalnum() else " " for char in name).split()[:8]
    if not words:
        return Q(authors=name)
    # Chinese names are written without a gap, but may be stored as "family, given".
    patterns = [rf"\m{word}\M" if word.isascii() else "[, ]*".join(word) for word in words]
    return Q(authors__iregex="(^|;)" + "".join(f"(?=[^;]*{pattern})" for pattern in patterns))


def _clean(name: str, value: Any) -> int | tuple[str, ...]:
    try:
        if name.startswith("year_"):
            return int(value)
        values = value if isinstance(value, list | tuple | set) else [value]
        most = MAX_AUTHORS if name == "authors" else MAX_VALUES
        if len(values) > most:
            message = _("The filter “%(name)s” takes at most %(most)d values.")
            raise Refusal("bad_filter", message % {"name": name, "most": most})
        if name == "paper_ids":
            return tuple(str(uuid.UUID(str(each))) for each in values)
        return tuple(filter(None, (storable(each).strip()[:1000] for each in values)))
    except (TypeError, ValueError, OverflowError):
        message = _("The filter “%(name)s” cannot be read: years are numbers, papers are ids, and the rest is text.")
        raise Refusal("bad_filter", message % {"name": name}) from None

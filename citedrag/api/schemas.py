"""Parts that several routers share."""

from typing import Annotated, Any

from django.db.models import QuerySet
from ninja import Schema
from pydantic import AfterValidator, Field

from citedrag.text import storable

Text = Annotated[str, AfterValidator(storable)]
Limit = Annotated[int, Field(ge=1, le=1000)]
Offset = Annotated[int, Field(ge=0, le=10**9)]


class Strict(Schema, extra="forbid"):
    """A misspelt filter or setting would otherwise be dropped without a word."""


def page_of(rows: QuerySet, limit: int, offset: int) -> dict[str, Any]:
    return {"items": rows[offset : offset + limit], "count": rows.count()}

"""Parts that several routers share."""

from typing import Annotated, Any

from django.db.models import QuerySet
from ninja import Schema
from pydantic import AfterValidator, Field

from citedrag.text import storable

Text = Annotated[str, AfterValidator(storable)]


class Strict(Schema, extra="forbid"):
    """A misspelt filter or setting would otherwise be dropped without a word."""


class Paging(Schema):
    limit: int = Field(100, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)

    def of(self, rows: QuerySet) -> dict[str, Any]:
        return {"items": rows[self.offset : self.offset + self.limit], "count": rows.count()}

"""Parts that several routers share."""

from typing import Annotated

from pydantic import AfterValidator, Field

from citedrag.text import storable

Text = Annotated[str, AfterValidator(storable)]
Limit = Annotated[int, Field(ge=1, le=1000)]
Offset = Annotated[int, Field(ge=0, le=10**9)]

"""Text as PostgreSQL can hold it."""

import re

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Drop NUL characters and lone surrogates, which text and jsonb columns refuse."""
    return _UNSTORABLE.sub("", text)

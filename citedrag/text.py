"""Text as PostgreSQL can hold it."""

import re
from typing import Any

_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def storable(text: str) -> str:
    """Drop NUL characters and lone surrogates, which text and jsonb columns refuse."""
    return _UNSTORABLE.sub("", text)


def storable_json(value: Any) -> Any:
    """`value` without the characters that PostgreSQL refuses."""
    match value:
        case str():
            return storable(value)
        case dict():
            return {storable_json(key): storable_json(each) for key, each in value.items()}
        case list() | tuple():
            return [storable_json(each) for each in value]
    return value

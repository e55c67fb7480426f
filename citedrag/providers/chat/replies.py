"""Finds the JSON in a reply that may wrap it in a code fence or in prose."""

import itertools
import json
import re
from typing import Any

from citedrag.providers.chat.types import ChatError
from citedrag.text import storable

_OBJECT_START = re.compile(r'\{\s*["}]')
_MOST_TRIES = 100


def json_object(text: str) -> dict[str, Any]:
    """The longest one: prose around it may quote the short example from the prompt."""
    decoder = json.JSONDecoder(strict=False)
    best, best_length, end = None, 0, 0
    for start in itertools.islice((match.start() for match in _OBJECT_START.finditer(text)), _MOST_TRIES):
        if start >= end:
            try:
                found, end = decoder.raw_decode(text, start)
                if end - start > best_length:
                    best, best_length = _storable(found), end - start
            except (ValueError, RecursionError):
                continue
    if best is None:
        raise ChatError("model_bad_json")
    return best


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {storable(key): _storable(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_storable(each) for each in value]
    return storable(value) if isinstance(value, str) else value

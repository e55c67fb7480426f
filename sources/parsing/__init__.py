"""Bytes to sentences with page positions. Nothing here knows Django; `isolated` runs it in a subprocess."""

from sources.parsing.errors import MESSAGES, ParseError
from sources.parsing.formats import SUFFIXES, parse
from sources.parsing.text import parse_text

__all__ = ["MESSAGES", "SUFFIXES", "ParseError", "parse", "parse_text"]

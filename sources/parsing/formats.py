"""Choose a file's reader by what it holds, then by its name."""

from collections.abc import Collection
from importlib import import_module
from pathlib import Path

from sources.parsing import limits
from sources.parsing.errors import ParseError
from sources.parsing.types import Parsed, Progress

SUFFIXES = {".pdf": "pdf", ".txt": "text", ".md": "text", ".markdown": "text"}


def parse(
    path: Path | str,
    filename: str = "",
    ocr: bool = False,
    progress: Progress | None = None,
    skip: Collection[int] = (),
) -> Parsed:
    path = Path(path)
    if path.stat().st_size > limits.MAX_FILE_BYTES:
        raise ParseError("too_large", str(limits.MAX_FILE_BYTES // limits.MB))
    name = SUFFIXES.get(Path(filename or path.name).suffix.lower())
    if name is None:
        raise ParseError("unsupported_format")
    parsed: Parsed = import_module(f"sources.parsing.{name}").read(path)
    if not parsed.passages and not parsed.ocr_pages:
        raise ParseError("no_text")
    return parsed

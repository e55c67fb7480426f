"""BibTeX text to entries. Unlike the bibtexparser release that pyzotero pins, it accounts for every entry, and
takes the missing keys, missing commas and odd type names that reference managers write."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

MAX_VALUE = 200_000  # characters; macros can otherwise double one another without end

_START = re.compile(r"@[ \t]*([A-Za-z][\w-]{0,40})\s{0,9}([{(])")
_LINE_START = re.compile(r"^[ \t]*" + _START.pattern, re.MULTILINE)
_START_OR_COMMENT = re.compile(r"^[ \t]*%.*|" + _START.pattern, re.MULTILINE)
_KEY = re.compile(r"\s*+([^,={}\n]*+)\s*+(?:,|(?=\}))|\s*+([^\s,={}]++)[ \t]*+\n(?!\s*=)")
_GAP = re.compile(r"(?:[\s,]|%.*)*+")
_NAME = re.compile(r"([^\s=,{}\"#][^=,{}\"\n]{0,80}+)\s*=\s*")
_BARE = re.compile(r"[^,#{}()\"\n%]*")
_JOIN = re.compile(r"\s*#\s*")
_DELIMITER = re.compile(r'\\[\\{}"]|[{}"]')
_ANY_DELIMITER = re.compile(r'[{}"]')


@dataclass
class RawEntry:
    line: int
    type: str
    key: str
    fields: dict[str, str] | None  # None: unreadable


def entries(text: str) -> Iterator[RawEntry]:
    macros: dict[str, str] = {}
    position, counted, line, limit = 0, 0, 1, 0
    while start := _START_OR_COMMENT.search(text, position):
        position = start.end()
        if start[1] is None or (entry_type := start[1].lower()) in ("comment", "preamble"):
            continue
        line += text.count("\n", counted, start.start())
        counted = start.start()
        if limit < position:  # a broken entry ends where the next one starts a line, and costs only itself
            following = _LINE_START.search(text, position)
            limit = following.start() if following else len(text)
        key = None if entry_type == "string" else _KEY.match(text, position, limit)
        fields, position = _fields(text, key.end() if key else position, limit, start[2], macros)
        if entry_type == "string" and fields is not None:
            macros |= fields
        else:
            yield RawEntry(line, entry_type, (key[1] or key[2] or "").strip() if key else "", fields)


def _fields(
    text: str, start: int, limit: int, opener: str, macros: dict[str, str]
) -> tuple[dict[str, str] | None, int]:
    # Zotero escapes a lone brace with a backslash; to BibTeX itself a backslash means nothing.
    for delimiter in (_DELIMITER, _ANY_DELIMITER):
        scanner = _Scanner(text, start, limit, macros, delimiter)
        try:
            return scanner.fields("}" if opener == "{" else ")"), scanner.position
        except ValueError:
            continue
    return None, limit


@dataclass
class _Scanner:
    text: str
    position: int
    limit: int
    macros: dict[str, str]
    delimiter: re.Pattern[str]

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.position, self.limit):
            self.position = match.end()
        return match

    def fields(self, closer: str) -> dict[str, str]:
        fields: dict[str, str] = {}
        while self.take(_GAP) and not self.text.startswith(closer, self.position):
            if not (match := self.take(_NAME)):
                raise ValueError
            name, value = match[1].strip().lower(), self.value()
            if name in fields and name in ("keywords", "file"):
                value = f"{fields.pop(name)};{value}"
            if len(value) > MAX_VALUE:
                raise ValueError
            fields.setdefault(name, value)
        return fields

    def value(self) -> str:
        value = self.piece()
        while len(value) <= MAX_VALUE and self.take(_JOIN):
            value += self.piece()
        return value

    def piece(self) -> str:
        opening = self.position
        if not self.text.startswith(("{", '"'), opening):
            bare = match[0].strip() if (match := self.take(_BARE)) else ""
            if "=" in bare:
                raise ValueError
            return self.macros.get(bare.lower(), bare)
        closer, depth = "}" if self.text[opening] == "{" else '"', 0
        for match in self.delimiter.finditer(self.text, opening + 1, self.limit):
            if match[0] == closer and depth == 0:
                self.position = match.end()
                return self.text[opening + 1 : match.start()]
            depth += (match[0] == "{") - (match[0] == "}")
        raise ValueError

"""Split English and Chinese text into sentences."""

import re
from collections.abc import Iterator

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff"
MAX_SENTENCE = 1_000

_CLOSERS = "\"'”’»)\\]）」』】》"
_NOTE_MARK = r"\d{1,3}(?:[,–-]\d{1,3})*"
_CITATION = (
    rf"(?:\s?\[\d{{1,4}}(?:\s?[,–-]\s?\d{{1,4}})*\])+|(?<=[^\W\d]{{2}}[.?!]){_NOTE_MARK}|(?<=[)%]\.){_NOTE_MARK}"
)
# Where a sentence may end: the mark, closing quotes, and a citation number set after it.
STOP = re.compile(
    rf"[.?!。？！．](?:(?<=[。？！．])[。？！]*[{_CLOSERS}]*(?:\[\d+\])*"
    rf"|(?<=[{CJK}].)(?=[{CJK}])"
    rf"|[{_CLOSERS}]{{0,3}}(?:{_CITATION}|[⁰¹²³⁴-⁹][⁰¹²³⁴-⁹,⁻]*|(?<=[”\")]){_NOTE_MARK})?(?=\s))"
)
_NEXT = re.compile(r"\s*(\S{0,24})")
_LAST_WORD = re.compile(r"[^\s(\[“\"]*\Z")
_NEVER_LAST = re.compile(
    r"(?:e\.?g|i\.?e|cf|vs|viz|resp|approx|ca|incl|w\.r\.t|s\.t|a\.k\.a|z\.b|bzw|vgl|d\.h"
    r"|dr|mrs?|prof|figs?|eqs?|eqns?|suppl|dept|univ)\Z|(?-i:Ms|St|Mt)\Z",
    re.IGNORECASE,
)
_BEFORE_NUMBER = re.compile(
    r"(?:al|nos?|nr|pp?|vols?|refs?|sect?s?|tabs?|ch|chap|app|alg|thm|def|lem|prop|cor|exp|ex|art|ver|v|c|ed|abb"
    r"|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec|max|min|spp?|etc|inc|ltd|co|corp|jr)\Z",
    re.IGNORECASE,
)
_INITIALS = re.compile(r"(?:[^\W\d_]\.-?)*[^\W\d_]\Z|Ph\.D\Z|al\Z|Inc\Z|Co\Z|Jr\Z")
_OPENER = re.compile(
    r"(?:The|This|These|Those|That|There|Then|Thus|Therefore|They|Their|We|Our|It|Its|In|If|For|As|At|An?|On|To|By|But"
    r"|However|Hence|Here|Moreover|Furthermore|Finally|Since|When|While|Although|Let|Note|Each|All|Both|One|So|Such"
    r"|After|With|From|Given|Now|Also|Because|Suppose|Consider|Most|Some|He|She)(?:,|\Z)"
)
_LABEL = re.compile(r"\s*(?:(?:fig(?:ure)?\.?|table|step|theorem|lemma)\s?)?[A-Z]?(?:\d+(?:\.\d+)*|[ivx]*)\Z", re.I)
_MIXED_CASE_NAME = re.compile(r"[a-z]{1,3}[A-Z]|[a-z]\d\d|[α-ω]-")  # mRNA, p53, β-catenin
_LAST_PAUSE = [re.compile(rf".*{pause}", re.DOTALL) for pause in (r"(?:[;:]\s|；)", r"(?:,\s|，)", r"\s")]


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The (start, end) of each sentence of a paragraph. Together they hold everything but the space between them."""
    spans: list[tuple[int, int]] = []
    start = 0
    for stop in STOP.finditer(text):
        if _ends_sentence(text, start, stop):
            spans.extend(_bounded(text, start, stop.end()))
            start = stop.end()
    spans.extend(_bounded(text, start, len(text)))
    return spans


def split_sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def _group(pattern: re.Pattern[str], text: str, start: int, end: int) -> str:
    found = pattern.search(text, max(start, 0), end)
    return found[found.lastindex or 0] if found else ""


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    at, mark = stop.start(), stop[0][0]
    following = _group(_NEXT, text, stop.end(), len(text))
    if not following:
        return True
    if mark in "。？！":
        return following[0] not in "，、；的"
    if mark == "．":
        return not text[at - 1 : at].isascii()
    first = following.lstrip("([\"'“‘*_")[:1]
    if following[0] in ".,;:)=<>" or (first.islower() and not _MIXED_CASE_NAME.match(following)):
        return False
    if mark != ".":
        return True
    word = _group(_LAST_WORD, text, at - 16, at)
    if (at - start < 16 and _LABEL.match(text, start, at)) or _NEVER_LAST.match(word):
        return False
    if _BEFORE_NUMBER.match(word) and (not first.isalpha() or following[0] in "([" or following[1:2].isdigit()):
        return False
    if _INITIALS.match(word) and (stop[0] == "." or word == "al"):
        # A lone small letter is a unit or a variable; a capital may be an initial.
        return bool(_OPENER.match(following)) or (len(word) == 1 and word.islower() and word != "v")
    return True


def _bounded(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Trim a span, and cut one that is too long to quote at its strongest pause."""
    while end > start and text[end - 1].isspace():
        end -= 1
    while start < end:
        if text[start].isspace():
            start += 1
            continue
        cut = end
        if end - start > MAX_SENTENCE:
            pauses = (pause.match(text, start + MAX_SENTENCE // 4, start + MAX_SENTENCE) for pause in _LAST_PAUSE)
            cut = next((pause.end() for pause in pauses if pause), start + MAX_SENTENCE)
        yield start, start + len(text[start:cut].rstrip())
        start = cut

"""Titles, people's names and DOIs, whatever format they come from."""

import re

from sources.parsing.cleaning import clean
from sources.parsing.sentences import CJK

DOI = re.compile(r"\b10\.\d{4,9}/[!-~]+")
AFFILIATION = re.compile(
    r"\b(?:univer|institu|depart|dept|school|college|laborator|labs?\b|cent(?:er|re)\b|faculty|hospital|academy|research"
    r"|science|engineering|technolog|corporation|company|inc\b|ltd|gmbh|group\b|division|name\b|editors?\b|received|street|road\b|avenue)"
    r"|大学|大學|学院|研究|公司|实验室|中心|医院",
    re.IGNORECASE,
)
_NOT_A_TITLE = re.compile(
    r"^(?:microsoft (?:word|powerpoint)|untitled|no title|unknown|powerpoint|word document|slide ?\d|document ?\d*$"
    r"|presentation ?\d*$|title$|doi\b|pii\b|\W*$)"
    r"|\.(?:docx?|pdf|dvi|tex|indd|qxd|rtf|pptx?|e?ps|odt)$|\d\.\.\d|^\S*[_\\]\S*$",
    re.IGNORECASE,
)
_PLACEHOLDER_DOI = re.compile(r"(?i)n{4}|x{4}|/0+(?:\.0+)?$|1122445\.1122456")
_PARTICLE = r"(?:van|von|der|den|de|del|della|di|da|dos|du|la|le|ter|ten|bin|al)"
_NAME_WORD = r"(?:[^\W\d_a-z](?:[^\W\d_]|['’.-])*)"
_NAME = re.compile(rf"(?P<given>{_NAME_WORD}(?: {_NAME_WORD}){{0,3}}) (?P<family>(?:{_PARTICLE} )*{_NAME_WORD})")
_CHINESE_NAME = re.compile(rf"(欧阳|司马|上官|诸葛|[{CJK}])([{CJK}]{{1,2}})")
_BETWEEN_NAMES = re.compile(r"\S*@\S*|\b(?:and|AND|by|By|PhD|Ph\.D|MD|MSc|BSc|Jr|Dr|Prof)\b\.?|[^\w\s'’.-]|\d")


def plausible_title(text: str) -> str:
    """The text, or "" if it is a file name or a program's placeholder."""
    text = clean(text)
    letters = sum(map(str.isalpha, text))
    return "" if len(text) > 400 or letters < max(2, len(text) * 0.4) or _NOT_A_TITLE.search(text) else text


def doi_in(text: str) -> str:
    found = DOI.search(text)
    doi = found[0].rstrip(".,;:\"'") if found else ""
    while doi[-1:] in (")", "]", ">") and doi.count(doi[-1]) > doi.count("([<"[")]>".index(doi[-1])]):
        doi = doi[:-1].rstrip(".")
    return "" if _PLACEHOLDER_DOI.search(doi) or doi.endswith(("/", "-")) else doi


def year_in(date: str) -> int | None:
    found = re.search(r"(?<!\d)(?:1[5-9]|20)\d\d", date)
    return int(found[0]) if found else None


def names_in(byline: str) -> list[dict[str, str]]:
    """The people in "Ada Lovelace1,2, C. Babbage* and 张三", each once."""
    people = []
    for part in _BETWEEN_NAMES.split(byline[:5000]):
        part = " ".join(part.split()).strip("-’' ").removesuffix(".")
        if AFFILIATION.search(part):
            continue
        if (name := _NAME.fullmatch(part)) and len(name["family"]) > 1 and part[0].isupper():
            given, family = (text.title() if part.isupper() else text for text in name.groups())
            people.append((family, given))
        else:
            people += [(name[1], name[2]) for name in map(_CHINESE_NAME.fullmatch, part.split()) if name]
    return [{"family": family, "given": given} for family, given in dict.fromkeys(people)]


def person(name: str) -> dict[str, str]:
    """One name from a field known to hold one: "Lovelace, Ada" or "Ada Lovelace"."""
    family, comma, given = clean(name).partition(",")
    found = [] if comma else names_in(family)
    return found[0] if len(found) == 1 else {"family": family.strip(), "given": given.strip()}

"""RIS records as items. Unlike rispy, it keeps a last record with no ER, loosely spaced tags and repeated links."""

import re
from collections import defaultdict
from collections.abc import Iterator

from sources.connectors.bibliography.reference import Reference
from sources.connectors.fields import creator, distinct, doi_of, named, plain, year_in
from sources.connectors.identifiers import arxiv_id_of
from sources.connectors.protocol import Item

# Untagged lines such as "UV-B damage" continue a value, so a tag needs a space on some side of its dash.
_TAG = re.compile(r"\s*+([A-Z][A-Z\d]|[a-z][a-z\d](?=  ))(?:\s++[-–—]|[-–—](?!\S))(.*)")
_TYPES = {
    "journalArticle": "JOUR EJOUR JFULL INPR ABST",
    "conferencePaper": "CONF CPAPER",
    "book": "BOOK EBOOK EDBOOK",
    "bookSection": "CHAP ECHAP",
    "thesis": "THES",
    "report": "RPRT",
    "webpage": "ELEC WEB",
    "blogPost": "BLOG",
    "magazineArticle": "MGZN",
    "newspaperArticle": "NEWS",
    "manuscript": "UNPB MANSCPT",
    "patent": "PAT",
    "dataset": "DATA",
    "computerProgram": "COMP",
    "case": "CASE",
    "statute": "STAT",
}
_ITEM_TYPE = {name: item_type for item_type, names in _TYPES.items() for name in names.split()}
_ONE_VALUE_A_LINE = ("KW", "L1", "L2", "L4", "UR", "AU", "A1")  # EndNote continues these on untagged lines


def read(text: str) -> Iterator[Reference]:
    for record in _records(text):
        web_links = [link for link in record["L1"] + record["L2"] if re.match("https?://", link)]
        local = (
            record["L1"] + record["L4"] + [link for link in record["L2"] if link.lower().endswith((".html", ".pdf"))]
        )
        yield Reference(_item(record, web_links), distinct(local))


def _records(text: str) -> Iterator[defaultdict[str, list[str]]]:
    record: defaultdict[str, list[list[str]]] = defaultdict(list)
    tag = ""
    for line in [*text.split("\n"), "ER  -"]:
        if not (match := _TAG.match(line)):
            if tag and line.strip():
                record[tag][-1].append(line.strip())
            continue
        tag = match[1].upper()
        if record and (tag == "ER" or (tag == "TY" and "TY" in record)):
            yield defaultdict(list, {name: _values(name, values) for name, values in record.items()})
            record = defaultdict(list)
        if tag == "ER":
            tag = ""
        else:
            record[tag].append([match[2].strip()])


def _values(tag: str, values: list[list[str]]) -> list[str]:
    if tag in _ONE_VALUE_A_LINE:
        return [line for lines in values for line in lines if line]
    return [" ".join(lines).strip() for lines in values if any(lines)]


def _item(record: defaultdict[str, list[str]], web_links: list[str]) -> Item:
    def text(*tags: str) -> str:
        return next((plain(value) for tag in tags for value in record[tag]), "")

    def people(role: str, *tags: str) -> list[dict[str, str]]:
        names = [plain(name) for tag in tags for name in record[tag]]
        # EndNote marks an organisation with a comma at the end.
        return [creator(name[:-1], role=role) if name.endswith(",") else named(name, role) for name in names]

    url = re.sub("^//", "https://", next(iter(record["UR"] + web_links), ""))
    return Item(
        "",
        item_type=_ITEM_TYPE.get(text("TY").upper(), "document"),
        title=text("TI", "T1", "CT", "BT", "ST"),
        creators=people("author", "AU", "A1") or people("editor", "ED", "A2"),
        year=year_in(text("PY"), text("Y1"), text("DA")),
        venue=text("T2", "JF", "JO", "JA", "J2", "PB"),
        doi=doi_of(text("DO", "DI"), url),
        arxiv_id=arxiv_id_of(text("DO"), url),
        url=url,
        abstract=text("AB", "N2"),
        tags=distinct(word for line in record["KW"] for word in re.split("[;；]", plain(line))),
        citation_key="" if text("ID").isdecimal() else text("ID"),
    )

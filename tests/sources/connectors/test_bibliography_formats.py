import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sources.connectors.bibliography.bibtex import file_paths
from sources.connectors.bibliography.formats import references
from sources.connectors.protocol import SourceError

BIBTEX = r"""Exported by ada@example.org
% @article{old, title = {Commented out}}
@string{jfo = "Journal of Field"}
@comment{jabref-meta: databaseType:bibtex;}
@Article{okafor2021,
  author = {M{\"u}ller, J{\o}rgen and Ludwig van Beethoven and {Food and Agriculture Organization} and
    King, Jr., Martin and 王小明 and others},
  TITLE = "{Swifts} \& {\em terns}: 50% of $\alpha$-males",
  journal = jfo # { Ornithology}
  year = 2021, month = jan,  % a remark
  doi = {https://doi.org/10.1000/A\_B},
  keywords = {sleep, flight},
}
@inproceedings(child, title = {A talk}, crossref = {parent}, eprint = {2104.12255v2}, archivePrefix = {arXiv})
@proceedings{parent, title = {Proceedings of Birds}, year = {1999}}
"""
RIS = """Provider: Example
TY  - JOUR
TI  - Überwinterung der Mauersegler,
 über zwei Zeilen
AU  - Müller, Jörg
AU  - World Health Organization,
PY  - 2021/03//
KW  - sleep
flight
L1  - a.pdf
L1  - b.pdf
ER  -

TY - BOOK
T1 - Never ended"""


def read(text, encoding="utf-8"):
    return references(text.encode(encoding))


def test_bibtex_as_people_write_it():
    paper, talk, _ = (reference.item for reference in read(BIBTEX))
    assert (paper.title, paper.venue) == ("Swifts & terns: 50% of α-males", "Journal of Field Ornithology")
    assert (paper.year, paper.doi, paper.tags, paper.citation_key) == (
        2021,
        "10.1000/a_b",
        ["sleep", "flight"],
        "okafor2021",
    )
    assert [(person["family"], person["given"]) for person in paper.creators] == [
        ("Müller", "Jørgen"),
        ("van Beethoven", "Ludwig"),
        ("Food and Agriculture Organization", ""),
        ("King Jr.", "Martin"),
        ("王小明", ""),
    ]
    assert (talk.venue, talk.year, talk.arxiv_id) == ("Proceedings of Birds", 1999, "2104.12255")


def test_ris_as_people_write_it():
    first, last = read(RIS)
    assert (first.item.title, first.item.year) == ("Überwinterung der Mauersegler, über zwei Zeilen", 2021)
    assert [person["family"] for person in first.item.creators] == ["Müller", "World Health Organization"]
    assert (first.item.tags, first.files, last.item.title) == (["sleep", "flight"], ["a.pdf", "b.pdf"], "Never ended")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_encodings_and_line_ends_change_nothing(encoding, newline):
    assert read(RIS.replace("\n", newline), encoding) == read(RIS)


def test_exports_that_were_retyped_or_joined():
    assert read(RIS.replace("  - ", "  \u2013 ")) == read(RIS)
    joined = '```json\n[{"title": "A", "issued": {"date-parts": [[2021.0]]}}][{"title": "B"}]\n{"title": "C"}\n```'
    assert [(each.item.title, each.item.year) for each in read(joined)] == [("A", 2021), ("B", None), ("C", None)]


def test_a_broken_entry_is_reported_with_its_line_and_costs_only_itself():
    first, broken, last = read("@misc{a, title={A}}\n\n@misc{b, title={B {unclosed}\n@misc{c, title={C}}")
    assert (first.item.title, broken.item.label, last.item.title) == ("A", "b", "C")
    assert "line 3" in str(broken.error)


def test_macros_cannot_grow_without_bound():
    doubling = "".join(f"@string{{m{n + 1} = m{n} # m{n}}}\n" for n in range(60))
    found = read(f'@string{{m0 = "xx"}}\n{doubling}@misc{{a, title = {{A}}}}')
    assert found[0].error and found[-1].item.title == "A"


@pytest.mark.parametrize(
    "text", ["", "Dear Ada,", "[]", '[{"title": }]', '[{"a":' * 100_000, '{"items": [{"itemType": "book"}]}']
)
def test_what_is_no_bibliography_says_so(text):
    with pytest.raises(SourceError) as raised:
        read(text)
    assert raised.value.code == "not_a_bibliography"


@pytest.mark.parametrize(
    ("field", "paths"),
    [
        (
            r"Full Text:files/8/a\;b.pdf:application/pdf;Snap:files/9/c.html:text/html",
            ["files/8/a;b.pdf", "files/9/c.html"],
        ),
        (r":C\:\\Papers\\a.pdf:PDF", [r"C:\Papers\a.pdf"]),
        (r":C$\backslash$:/Users/M{\"{u}}ller/a{\_}b.pdf:pdf;::", ["C:/Users/Müller/a_b.pdf"]),
        (r"C:\Papers\a, b.pdf;files/c.pdf", [r"C:\Papers\a, b.pdf", "files/c.pdf"]),
        (r"PDF:D:/a.pdf:application/pdf", ["D:/a.pdf"]),
    ],
)
def test_file_fields(field, paths):
    assert file_paths(field) == paths


@given(st.lists(st.text(st.sampled_from(list('{}"\\#,=%$&~() \nab^_')), max_size=20), min_size=1, max_size=5))
def test_no_bibtex_entry_is_lost_whatever_its_neighbours_hold(values):
    text = "".join(f"@misc{{k{n}, title = {{{v}}}, author = {{{v}}}, file = {{{v}}}}}\n" for n, v in enumerate(values))
    assert [each.item.citation_key or each.item.label for each in read(text)] == [f"k{n}" for n in range(len(values))]


_NAMES = st.sampled_from(["title", "author", "issued", "date-parts", "family", "type", "id", "DOI", "file", "raw"])
_JSON = st.recursive(
    st.none() | st.integers() | st.text("a 1<"),
    lambda inner: st.lists(inner) | st.dictionaries(_NAMES, inner),
    max_leaves=8,
)


@given(st.lists(st.dictionaries(_NAMES, _JSON), min_size=1, max_size=3))
def test_no_csl_entry_is_lost_whatever_its_shape(records):
    assert len(read(json.dumps(records))) == len(records)

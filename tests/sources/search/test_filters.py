import pytest

from citedrag.errors import Refusal
from sources.models import Paper
from sources.search import Filters


@pytest.fixture
def shelf(workspace):
    rows = {
        "a": {"authors": "Lovelace, Ada; Li, Wei", "year": 1843, "tags": ["maths"], "item_type": "book"},
        "b": {"authors": "Oliver, Ada; O'Brien, Pat", "year": 2001, "tags": ["maths", "new"], "collections": ["x"]},
        "c": {"authors": "张, 三; Müller, Jörg"},
    }
    Paper.objects.bulk_create(Paper(workspace=workspace, title=title, **fields) for title, fields in rows.items())


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({}, "abc"),
        ({"tags": [], "year_from": "", "authors": None}, "abc"),
        ({"tags": ["new", "other"]}, "b"),
        ({"tags": "maths", "year_to": "1900"}, "a"),
        ({"year_from": 2001, "year_to": 2001}, "b"),
        ({"year_from": 10**9}, ""),
        ({"collections": ["x"]}, "b"),
        ({"item_types": ["book"]}, "a"),
        ({"authors": ["ada lovelace"]}, "a"),
        ({"authors": ["Li"]}, "a"),
        ({"authors": ["Ada Li"]}, ""),
        ({"authors": ["O'Brien", "张三"]}, "bc"),
        ({"authors": ["MÜLLER"]}, "c"),
        ({"authors": [".*("]}, ""),
    ],
)
def test_which_papers_pass(workspace, shelf, given, expected):
    filters = Filters.from_dict(given)
    assert "".join(sorted(paper.title for paper in filters.papers(workspace))) == expected
    assert Filters.from_dict(filters.to_dict()) == filters


@pytest.mark.parametrize("given", [{"tag": ["x"]}, {"year_to": "soon"}, {"paper_ids": ["7"]}, {"tags": [1]}])
def test_a_bad_filter_is_named(given):
    with pytest.raises(Refusal, match=next(iter(given))):
        Filters.from_dict(given)

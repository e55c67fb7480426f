import lxml.html
from hypothesis import given
from hypothesis import strategies as st

from sources.library.views.search import excerpt
from tests.support.indexed import add_paper
from tests.support.pages import DANCE, html, texts, url


def test_a_hit_marks_the_words_and_opens_its_passage(client, workspace, viewer, models_dir):
    client.force_login(viewer)
    add_paper(workspace, "Bees", DANCE, year=2020)
    add_paper(workspace, "Crows", "Crows bend wire into hooks.", year=2001)
    first = html(client.get(url("library:search"), {"q": "waggle runs"})).xpath("//ol/li")[0]
    assert texts(first, ".//mark") == ["waggle", "run"]
    assert texts(html(client.get(first.xpath("a/@href")[0])), "//mark") == [DANCE]
    assert "Bees" not in client.get(url("library:search"), {"q": "waggle runs", "year_to": "2010"}).text


@given(st.integers(0, 200), st.integers(0, 200), st.sampled_from(["waggle", "蜜蜂"]))
def test_an_excerpt_is_a_piece_of_the_passage_that_holds_the_match(before, after, word):
    text = f"{'<b> lorem ' * before}{word}{' ipsum' * after}"
    shown = lxml.html.fragment_fromstring(f"<p>{excerpt(text, word)}</p>")
    assert "".join(texts(shown, "//mark")) == word
    assert shown.text_content().strip("… ") in text
    assert len(shown.text_content()) < 450

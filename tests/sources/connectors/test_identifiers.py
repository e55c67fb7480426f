import pytest
from hypothesis import given
from hypothesis import strategies as st

from sources.connectors.identifiers import arxiv_id_of, find_arxiv_ids, find_dois, pasted

SICI = "10.1002/(sici)1097-4636(199823)43:3<338::aid-jbm16>3.0.co;2-b"
_SUFFIX = st.lists(st.sampled_from(["x", "7", ".", "_", "-", "/", ":", "(9)", "<a>", ".co;2"]), max_size=6)


@pytest.mark.parametrize(
    ("text", "dois"),
    [
        ("DOI: 10.1038/SREP16696.", "10.1038/srep16696"),
        ("https://dx.doi.org/10.1038%2Fsrep16696?utm_source=x#sec1", "10.1038/srep16696"),
        ("(see doi:10.1016/S0140-6736(97)11096-0).", "10.1016/s0140-6736(97)11096-0"),
        (f"<https://doi.org/{SICI}>", SICI),
        ("[10.1000/a](https://doi.org/10.1000/a)", "10.1000/a"),
        ("10.1000/a,10.1000/b;https://doi.org/10.1000/c", "10.1000/a 10.1000/b 10.1000/c"),
        ('"10.1000/a","10.1000/b"', "10.1000/a 10.1000/b"),
        ("10.1000/a,2019,Swifts", "10.1000/a"),
        ("ＤＯＩ：10.1000/ａ，10.1000/b。", "10.1000/a 10.1000/b"),
        ("10.1186/1743\u20137075-3\u200b-2", "10.1186/1743-7075-3-2"),
        ("doi = {10.3892/ijo\\_00000353},", "10.3892/ijo_00000353"),
        ("https://www.frontiersin.org/articles/10.3389/fpsyg.2020.01/full", "10.3389/fpsyg.2020.01"),
        ("https://www.biorxiv.org/content/10.1101/2020.03.22.002386v3.full.pdf", "10.1101/2020.03.22.002386"),
        ("https://journals.plos.org/plosone/article?id=10.1371/journal.pone.01&type=x", "10.1371/journal.pone.01"),
        ("10.1000/ 10/abc 110.1000/a", ""),
    ],
)
def test_dois(text, dois):
    assert find_dois(text) == dois.split()


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("arXiv:1707.08567v2 [cs.IT]", "1707.08567v2"),
        ("https://arxiv.org/pdf/0808.0539v1.pdf, arxiv.org/html/2401.00001#S1", "0808.0539v1 2401.00001"),
        ("http://arxiv.org/abs/astro-ph/0601001 math.GT/0309136", "astro-ph/0601001 math/0309136"),
        ("https://doi.org/10.48550/arXiv.1706.03762", "1706.03762"),
        ("1707.08567,1605.08386；2104.12255.", "1707.08567 1605.08386 2104.12255"),
        ("10.1109/icdcsw.2003.12036 1713.08567 1707.085678", ""),
    ],
)
def test_arxiv_ids(text, ids):
    assert find_arxiv_ids(text) == ids.split()


def test_a_number_in_a_record_is_an_arxiv_id_only_beside_the_name():
    assert arxiv_id_of("https://example.org/2003.12036", "arxiv:") == ""
    assert arxiv_id_of("", "arXiv preprint arXiv:1706.03762v5") == "1706.03762"


def test_nothing_pasted_is_dropped_without_a_word():
    text = "10.1000/a, 10.100/typo\n\n---\nSmith, vol. 3.2, 10.1000/B\nno identifier here\n10.1000/A"
    assert pasted(text, find_dois) == ["10.1000/a", "10.100/typo", "10.1000/b", "no identifier here"]


@given(
    st.lists(_SUFFIX.map(lambda pieces: f"10.1000/a{''.join(pieces)}1"), unique=True),
    st.sampled_from(["", "doi:", "DOI ", "https://doi.org/"]),
    st.sampled_from(["\n", "\r\n", " ", ",", ", ", ";", "\t", ".\n", "，"]),
)
def test_any_list_comes_back(dois, prefix, separator):
    assert pasted(separator.join(prefix + doi.upper() for doi in dois), find_dois) == dois


@given(
    st.lists(st.sampled_from(["10.1000/", "1707.08567", "%2e", "v", "/", ".", ")", "(", "?", "#", " ", "a", "\0", ","]))
)
def test_what_is_found_is_found_again(pieces):
    for find in (find_dois, find_arxiv_ids):
        assert all(find(key.replace(",", "%2C")) for key in find("".join(pieces)))

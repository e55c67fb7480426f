import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.checks.markers import escape
from runs.rendering.markdown import Span, render, render_draft, unescaped
from tests.support.pages import texts

PIECES = [
    *("bees", "dance", " ", " ", "\n", "\n\n", ". ", "[1]", "[?]", "**", "*", "`", "```", "$", "$$", "\\(", "\\)"),
    *("\\[", "\\]", "\\", "|", "|-|-|", "- ", "1. ", "> ", "# ", "&amp;", "蜜蜂", "\\frac{", "}", "\\text{", "x^2"),
    *("<script>", "<b hx-get=/x>", "![a](http://a.invalid/b)", "[a](javascript:b)", "<http://a.invalid>", '"'),
]
sources = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)


def tree(markup):
    return lxml.html.fragment_fromstring(f"<div>{markup}</div>")


def test_tables_keep_their_alignment_without_an_inline_style():
    cells = tree(render("| n | what |\n|--:|---|\n| 12 | bees [1] |")).xpath("//td")
    assert [dict(cell.attrib) for cell in cells] == [{"class": "align-right"}, {}]
    assert texts(cells[1], ".//*[@class='cite']") == ["1"]


@pytest.mark.parametrize(
    ("source", "display"),
    [
        (r"So $\frac{a}{b}$ holds.", "inline"),
        (r"So \(\frac{a}{b}\) holds.", "inline"),
        ("$$\n\\frac{a}{b}\n$$", "block"),
        ("So:\n\\[\n\\frac{a}{b}\n\\]\nholds.", "block"),
    ],
)
def test_maths_is_typeset(source, display):
    assert tree(render(source)).xpath("//math[.//mfrac]/@display") == [display]


@pytest.mark.parametrize("text", ["It cost $5 and then $10.", "[12] showed it, as did [3, 4]", "a*b*c < d_1 | `e`"])
def test_a_quotation_reads_as_written(text):
    shown = tree(render(escape(text)))
    assert texts(shown, "//p") == [text]
    assert not shown.xpath("//p/*")
    assert unescaped(escape(text)) == text


def test_maths_that_cannot_be_read_is_shown_as_its_source():
    assert texts(tree(render(r"$\left( x^$")), "//code") == [r"\left( x^"]


def test_markup_inside_maths_stays_text():
    assert texts(tree(render(r"$\text{<b>}$")), "//mtext") == ["<b>"]


def test_brackets_in_code_and_maths_are_not_citations():
    assert texts(tree(render("`a[1]` and $b[2]$ hold [3].")), "//*[@class='cite']") == ["3"]


def test_a_span_covers_its_sentence_across_emphasis_and_is_marked_once():
    source = "Bees dance. **Bees** dance &amp; sing [1]. Bees dance."
    span = Span(source.index("**"), source.index("].") + 2, "claim", "<i>mark</i>")
    shown = tree(render(source, spans=[span]))
    assert "".join(each.text_content() for each in shown.find_class("claim")) == "Bees dance & sing 1."
    assert shown.text_content().strip() == "Bees dance. Bees dance & sing 1.mark Bees dance."


@given(sources)
def test_nothing_can_load_link_or_run(source):
    for element in tree(render(source)).iter():
        assert element.tag not in ("a", "img", "script", "b")
        assert not [name for name in element.attrib if name in ("href", "src", "style") or "hx-" in name]


@given(sources, st.integers(0, 80), st.integers(0, 80))
def test_a_span_never_changes_the_text(source, start, length):
    def plain(**options):
        return tree(render(source.replace("[?]", ""), lambda number: f"[{number}]", **options)).text_content()

    assert plain(spans=[Span(start, start + length, "claim", "")]) == plain()


@given(st.integers(1, 12))
def test_a_draft_typeset_piece_by_piece_ends_as_the_whole(step):
    source = "# Bees\n\nThey *dance* [1].\n\n1. One\n\n2. Two\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\n$$\nx^2\n$$\n\nDone.\n"
    kept, waiting = "", ""
    for at in range(0, len(source), step):
        waiting += source[at : at + step]
        finished, rest, lines = render_draft(waiting)
        kept, waiting = kept + finished, "\n".join(waiting.split("\n")[lines:])
    assert kept + rest == render(source)
    assert waiting == "Done.\n"

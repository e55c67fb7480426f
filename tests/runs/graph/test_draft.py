from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.checks.markers import markers
from runs.graph import cited
from runs.graph.checking import check_locally
from runs.graph.draft import Draft
from runs.rendering.markdown import render

SHOWN = [
    {"passage_id": n, "sentence": 0, "quote": f"Sentence {n}.", "title": "Paper", "section": ""} for n in range(1, 13)
]
PIECES = st.sampled_from([*"[]【】`$\\(),- \n0127a", "```", "$$", "[1]", "[3, 2]", "\\[", "\\]", "NOT_", "FOUND"])


def drafted(chunks):
    deltas = []
    draft = Draft(SHOWN, lambda _kind, data: deltas.append(data["text"]))
    for chunk in chunks:
        draft.write(chunk)
    draft.finish()
    assert "".join(deltas) == draft.text
    return draft.text, [citation["passage_id"] for citation in draft.numbering.citations]


@pytest.mark.parametrize(
    ("text", "expected", "sources"),
    [
        ("A [7]. B [2][7].", "A [1]. B [2][1].", [7, 2]),
        ("A [4, 5]", "A [1][2]", [4, 5]),
        ("A [10-12] [1–2, 2]", "A [1][2][3] [4][5]", [10, 11, 12, 1, 2]),
        ("甲【3】乙【4，5】丙［3］【6†source】", "甲[1]乙[2][3]丙[1][4]", [3, 4, 5, 6]),
        (r"A [[3]] [^4] \[5\] [Source 6] [3 and 4]", "A [1] [2] [3] [4] [1][2]", [3, 4, 5, 6]),
        ("A [13] B [0] C [3, 99] D [5-2] E [1-500]", "A [?] B [?] C [1][?] D [?] E [?]", [3]),
        ("In [0, 1] since [2020] [3]", r"In \[0, 1\] since \[2020\] [1]", [3]),
        ("$x[3]$ `y[4]` \\(z[5]\\) [6]\n```\nw[7]\n```", "$x[3]$ `y[4]` \\(z[5]\\) [1]\n```\nw[7]\n```", [6]),
        ("It costs $5 [3] or $6 [4].", "It costs $5 [1] or $6 [2].", [3, 4]),
        ("CI [1.2, 3.4] [see [3]] and [4", "CI [1.2, 3.4] [see [1]] and [4", [3]),
        ("NOT all of them [3]", "NOT all of them [1]", [3]),
    ],
)
def test_markers_in_any_spelling_and_any_chunks(text, expected, sources):
    assert drafted([text]) == drafted(text) == (expected, sources)


def test_text_does_not_wait_longer_than_it_must():
    draft = Draft(SHOWN)

    draft.write("A claim [3")
    assert draft.text == "A claim "
    draft.write("]. It costs $5 and")
    assert draft.text.startswith("A claim [1]. It costs ")


@settings(max_examples=500)
@given(st.lists(PIECES, max_size=20).map("".join))
def test_the_text_does_not_depend_on_the_chunks(text):
    assert drafted(text) == drafted([text])


@given(st.lists(st.lists(st.integers(1, 13), min_size=1, max_size=4), min_size=1, max_size=6))
def test_joined_parts_keep_each_claim_with_its_sources(parts):
    def part(numbers):
        draft = Draft(SHOWN)
        draft.write(" ".join(f"Sentence {number} [{number}]." for number in numbers))
        draft.finish()
        return check_locally(
            SimpleNamespace(infer=None, check_stop=lambda: None),
            {**cited.uncited(draft.text), "citations": draft.numbering.citations},
        )

    whole = cited.join(["## Heading", *map(part, parts)])

    sources = {citation["number"]: citation["passage_id"] for citation in whole["citations"]}
    assert list(sources) == list(range(1, len(sources) + 1))
    for claim, number in zip(whole["claims"], [number for numbers in parts for number in numbers], strict=True):
        assert [sources[each] for each in claim["citations"]] == [number] * (number <= len(SHOWN))
        marker = claim["citations"][0] if claim["citations"] else "?"
        assert whole["answer"][claim["start"] : claim["end"]] == f"Sentence {number} [{marker}]."


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from([*"[]`$\\*_~|<>&#-+=.)(! 1a", "&amp;", "[1]", "1. "]), min_size=1)
    .map("".join)
    .filter(str.strip)
)
def test_a_quotation_is_shown_exactly_and_cites_only_its_source(text):
    from lxml import html

    answer = cited.quote([{**SHOWN[0], "quote": text}])["answer"]

    assert [marker.end() for marker in markers(answer)] == [len(answer)]
    assert html.fromstring(render(answer, lambda number: "CITE")).text_content().split() == [*text.split(), "CITE"]

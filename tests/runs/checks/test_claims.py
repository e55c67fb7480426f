import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runs.checks.claims import statements
from runs.checks.markers import markers


def found(answer):
    return [(each.text, list(each.cited)) for each in statements(answer)]


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("It rose [1]. It fell. [2] It held.[3][1]", [("It rose.", [1]), ("It fell.", [2]), ("It held.", [3, 1])]),
        ("Li et al. saw p < 0.05 in Fig. 3 [1].", [("Li et al. saw p < 0.05 in Fig. 3.", [1])]),
        ("血压下降[1]。心率不变。[2]没有来源。", [("血压下降。", [1]), ("心率不变。", [2]), ("没有来源。", [])]),
        ("**It rose.** [1] It fell [2].", [("It rose.", [1]), ("It fell.", [2])]),
        ("It rose [1]. pH fell [2].", [("It rose.", [1]), ("pH fell.", [2])]),
        ("## Results\n**Dose**\nThe findings are:\n1. It *rose* [1]\n- It fell", [("It rose", [1]), ("It fell", [])]),
        ("All 40 patients improved:", [("All 40 patients improved:", [])]),
        ("## It cures cancer [1]", [("It cures cancer", [1])]),
        ("The papers do not report the cost. 文献中未提及费用。Does it work?", []),
        ("The papers do not say so, but it cures.", [("The papers do not say so, but it cures.", [])]),
        ("```\nx = a[1]. Y\n```\n\n$$\nx = 1\n$$\n\n---", []),
        ("The loss is $a[2]. B$ here [1].", [("The loss is $a[2]. B$ here.", [1])]),
        (
            "| Drug | Dose | Size |\n|---|---|---|\n| A | 5 mg [1] | 40 [2] |\n| B | 6 mg | 50 [3] |\n| C | 7 mg | 9 |",
            [("A | 5 mg", [1]), ("40", [2]), ("B | 6 mg | 50", [3]), ("C | 7 mg | 9", [])],
        ),
        ("It rose.\n[1]", [("It rose.", [1])]),
    ],
)
def test_which_sentences_need_a_source(answer, expected):
    assert found(answer) == expected


def test_an_invented_marker_stays_with_its_sentence():
    assert [each.has_invented_marker for each in statements("It rose. [?] It fell [1].")] == [True, False]


def test_a_very_long_sentence_keeps_its_citation():
    assert [cited for _text, cited in found("It rose, and it fell, " * 100 + "in the end [1].")] == [[1]]


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*"\n|*#-.。:$` ", "Word ", "[1]", "[?]", "1. ", "\n|-|-|\n"])).map("".join))
def test_statements_never_overlap_and_hold_every_invented_marker(answer):
    spans = [(each.start, each.end) for each in statements(answer)]

    edges = [edge for span in spans for edge in span]
    assert edges == sorted(edges)
    for marker in markers(answer):
        assert marker[0] != "[?]" or any(start <= marker.start() and marker.end() <= end for start, end in spans)

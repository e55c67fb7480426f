import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sources.parsing import parse_text
from sources.parsing.sentences import MAX_SENTENCE, sentence_spans, split_sentences
from tests.parsing.support import prose, texts


@pytest.mark.parametrize(
    "marked",
    [
        "Smith et al. (2003) agree.| Jones et al. found less.",
        "This follows Smith et al.| The rest is new.",
        "It rose (Fig. 3, p < 0.05).| It fell in Eq. 2 and Sec. 4.| Done.",
        "Some cities, e.g. Paris vs. Rome, differ.| Others do not.",
        "J. R. Smith grew E. coli in the U.S. Army lab.| It took 5 h.| We left.",
        "They took vitamin D.| The others did not.",
        "It was seen in mice.12,13| Rats differ.[4]| Cats too [5].| Why?| “No.”| Fine!",
        "The dose was 2.5 mg.| 40 patients left.| mRNA rose.",
        "Table 2. Results by age.| Means are shown.",
        "1. Mix the parts.| Wait.",
        "The count was 10.⁵| It fell.",
        "准确率为95.3%。|他说：“可以。”|真的吗？|是的！",
        "實驗結果如圖3所示。|效果顯著．|誤差為0．5。",
        "模型很好.|数据不足.",
    ],
)
def test_splits_where_a_reader_would(marked):
    assert split_sentences(marked.replace("|", "")) == [part.strip() for part in marked.split("|")]


pieces = st.sampled_from(
    ["Fig.", " ", "\n", "al.", "A", "b", ".", "?", "。", "”", "中", "[1]", "3", ";", "x" * 700, ")"]
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(pieces | st.text(max_size=3), max_size=40).map("".join))
def test_spans_cover_the_text_once_and_are_quotable(text):
    parts = [text[start:end] for start, end in sentence_spans(text)]
    assert "".join("".join(parts).split()) == "".join(text.split())
    assert all(part == part.strip() and 0 < len(part) <= MAX_SENTENCE for part in parts)


@settings(derandomize=True, deadline=None)
@given(st.text(st.characters(codec=None)))
def test_any_text_comes_out_storable(text):
    for sentence in texts(parse_text(text)):
        assert sentence and b"\x00" not in sentence.encode()


@pytest.mark.parametrize("count", [1, 11, 12, 40, 300])
def test_passages_are_even_and_lose_nothing(count):
    parsed = parse_text(" ".join(prose(count)))
    lengths = [len(passage.text) for passage in parsed.passages]
    assert texts(parsed) == prose(count)
    assert max(lengths) < 1100
    assert count == 1 or min(lengths) > 400


def test_chinese_passages_hold_fewer_characters():
    parsed = parse_text("这是一个关于河流与湖泊的句子。" * 100)
    assert all(200 < len(passage.text) < 380 for passage in parsed.passages)

import pytest

from runs.graph import intent

PAPERS = [
    {"title": "Attention Is All You Need"},
    {"title": "Metformin and diabetes in older adults with kidney disease"},
]


@pytest.mark.parametrize(
    ("question", "kind"),
    [
        ("Which papers use dropout?", intent.WHICH_PAPERS),
        ("List all the studies that enrolled children", intent.WHICH_PAPERS),
        ("How many of my papers use dropout?", intent.WHICH_PAPERS),
        ("哪些論文使用了注意力机制？", intent.WHICH_PAPERS),
        ("How many trials did each participant complete?", intent.SEARCH),
        ("Which studies were excluded from the review?", intent.SEARCH),
        ("Which optimiser did the papers use?", intent.SEARCH),
        ("What is known about dropout?", intent.SEARCH),
    ],
)
def test_kind(question, kind):
    assert intent.kind(question) == kind


@pytest.mark.parametrize(
    "question",
    [
        "Summarise this paper",
        "Please summarize it in three sentences.",
        "What is this article about?",
        "What's this paper about?",
        "What are the main findings?",
        "Give me a brief overview of the study",
        "这篇论文讲了什么？",
    ],
)
def test_a_summary_of_the_paper_at_hand(question):
    assert (intent.kind(question), intent.names_no_paper(question)) == (intent.SUMMARY, True)


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("Summarise Attention is all you need", PAPERS[:1]),
        ("Summarise the metformin paper", PAPERS[1:]),
        ('Summarise "Metformin and diabetes" for a student', PAPERS[1:]),
        ("Summarise diabetes", []),
        ("Summarise the evidence on statins", []),
    ],
)
def test_a_title_is_told_from_a_topic(question, named):
    assert intent.papers_named(question, PAPERS) == named

import pytest

from sources.models import Paper
from sources.search import Filters, cues, evidence
from sources.search.models import Passage
from tests.support.indexed import add_paper


def test_the_best_sentence_comes_with_all_that_a_citation_needs(workspace, papers):
    document = papers.glaciers.documents.get()
    document.page_labels = ["1041", "1042"]
    document.save()
    passage = Passage.objects.get(document=document, section="Results")
    passage.sentences[1] |= {"page": 2, "boxes": [[2, 0.1, 0.2, 0.9, 0.25]]}
    passage.save()

    found = evidence.find(workspace, "What happened to the area of the meltwater lakes?")

    assert found.answerable
    assert found.sentences[0] | {"score": 0} == {
        "quote": "Meltwater lakes doubled in area.",
        "paper_id": str(papers.glaciers.pk),
        "document_id": str(document.pk),
        "file_sha256": document.sha256,
        "passage_id": passage.pk,
        "sentence": 1,
        "title": "Alpine glaciers",
        "filename": document.filename,
        "page": 2,
        "page_label": "1042",
        "section": "Results",
        "boxes": [[2, 0.1, 0.2, 0.9, 0.25]],
        "is_note": False,
        "score": 0,
    }
    assert {quote["title"] for quote in found.sentences} == {"Alpine glaciers"}
    assert [quote["sentence"] for quote in found.context[:2]] == [0, 1]


@pytest.mark.parametrize("question", ["Who won the 1998 World Cup?", "What dose of insulin did the bees tolerate?"])
def test_not_found_gives_counts_and_the_nearest_passages(workspace, papers, question):
    Paper.objects.create(workspace=workspace, title="No file")
    found = evidence.find(workspace, question)
    assert (found.answerable, found.sentences) == (False, [])
    assert found.coverage == {"searched": 3, "without_text": 1, "pending": 0}
    assert 1 <= len({quote["passage_id"] for quote in found.nearest}) == len(found.nearest) <= 3


def test_an_empty_scope_is_not_found(workspace, papers):
    found = evidence.find(workspace, "Do bees dance?", Filters(tags=("none",)))
    assert (found.answerable, found.nearest, found.coverage["searched"]) == (False, [], 0)


def test_a_question_about_findings_gets_the_result_and_not_the_method(workspace, papers):
    found = evidence.find(workspace, "How did blood pressure differ between the reminder group and usual care?")
    assert "131 vs 139" in found.sentences[0]["quote"]


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Did exercise reduce pain?", cues.FINDINGS),
        ("运动的效果怎么样？", cues.FINDINGS),
        ("How many patients were enrolled?", cues.SAMPLE),
        ("Was there a difference in activity limitations?", cues.FINDINGS),
        ("What are its limitations?", cues.LIMITATIONS),
        ("What are the key findings?", cues.MAIN_POINT),
        ("How was the effect on pain measured?", None),
        ("Which corpus do they train on?", None),
    ],
)
def test_what_a_question_asks_for(question, expected):
    assert cues.aspect_of(question) is expected


@pytest.mark.parametrize(
    ("question", "subject"),
    [
        ("Could you please tell me how bees dance?", "how bees dance?"),
        ("In children, what do my papers say about sleep?", "In children, sleep?"),
        ("Which papers use radar?", "Which papers use radar?"),
        ("please", "please"),
    ],
)
def test_framing_is_not_searched_for(question, subject):
    assert cues.without_framing(question) == subject


def test_a_sample_size_is_found_without_those_words(workspace, models_dir):
    paper = add_paper(workspace, "Sleep", "## Methods\n\nWe recruited 212 adults. Sleep was logged for a week.")
    (quote,) = evidence.per_paper(workspace, "What was the sample size?", [paper.pk], limit=1)[str(paper.pk)]
    assert quote["quote"] == "We recruited 212 adults."


def test_one_long_paper_does_not_fill_the_context(workspace, papers):
    sections = (f"## Site {n}\n\nAt site {n} the glacier thinned by {n} metres in ten years." for n in range(20, 45))
    add_paper(workspace, "How much the glacier thinned", "\n\n".join(sections))
    context = evidence.find(workspace, "By how much did the glacier thin?").context
    first_passages = list({quote["passage_id"]: quote["title"] for quote in context}.values())[:4]
    assert set(first_passages) == {"How much the glacier thinned", "Alpine glaciers"}


def test_a_title_block_is_evidence_only_of_who_wrote_the_paper(workspace, papers):
    block = {"kind": "front", "text": "Alpine Glaciers. Ada Frost, University of Bern"}
    sentences = [{"text": block["text"], "page": 1, "boxes": []}]
    Passage.objects.filter(document__paper=papers.glaciers, position=0).update(sentences=sentences, **block)
    for question, expected in ("Are Alpine glaciers thinning?", False), ("Who wrote about Alpine glaciers?", True):
        assert (block["text"] in [quote["quote"] for quote in evidence.find(workspace, question).context]) is expected


def test_each_paper_answers_for_itself(workspace, papers):
    ids = [str(paper.pk) for paper in (papers.trial, papers.glaciers, papers.bees)]
    found = evidence.per_paper(workspace, "How was adherence measured?", ids, limit=1)
    assert [[quote["quote"] for quote in found[each]] for each in ids] == [
        ["Adherence was measured by counting pills."],
        [],
        [],
    ]


def test_an_overview_reads_across_the_sections(papers):
    roles = {quote["section"]: quote["role"] for quote in evidence.overview(papers.bees)}
    assert list(roles.items()) == [
        ("Abstract", "abstract"),
        ("Methods", "section"),
        ("Results", "section"),
        ("Conclusions", "conclusion"),
    ]


def test_an_overview_of_a_long_text_without_headings_reaches_its_end(workspace, models_dir):
    paper = add_paper(workspace, "Diary", " ".join(f"On day {day} it rained in the valley." for day in range(400)))
    days = [int(quote["quote"].split()[2]) for quote in evidence.overview(paper, limit=20)]
    assert (len(days), days[0]) == (20, 0)
    assert days == sorted(days)
    assert days[-1] > 300


def test_a_paper_without_text_has_no_overview(workspace):
    assert evidence.overview(Paper.objects.create(workspace=workspace, title="No file")) == []

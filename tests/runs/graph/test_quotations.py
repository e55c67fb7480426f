"""Answers with no chat model."""

from runs import wording
from sources.models import Paper
from tests.support.indexed import add_paper


def quotes(result):
    return [citation["quote"] for citation in result.citations]


def turn(result):
    return {
        "question": result.question,
        "answer": result.answer,
        "paper_ids": [citation["paper_id"] for citation in result.citations],
    }


def test_the_answer_is_exact_quotations_each_cited(papers, ask):
    result = ask("By how much did zorbamab reduce migraine days?")

    assert quotes(result)[0] == "Zorbamab reduced migraine days by 42% compared with placebo in adults [12]."
    assert result.answer.startswith(
        r"> Zorbamab reduced migraine days by 42% compared with placebo in adults \[12\]. [1]"
    )
    assert (result.outcome, result.codes, result.model, result.tokens) == ("answered", ["quotations_only"], "", 0)
    assert "".join(data["text"] for kind, data in result.events if kind == "answer_delta") == result.answer
    for number, claim in enumerate(result.claims, 1):
        assert result.answer[claim["start"] : claim["end"]].endswith(f"[{number}]")


def test_not_found_counts_the_papers_and_keeps_the_nearest_apart(workspace, papers, ask):
    Paper.objects.create(workspace=workspace, title="A record with no file")

    result = ask("Who won the football world cup in 1998?")

    assert (result.outcome, result.answer, result.citations) == ("not_found", "", [])
    assert result.nearest
    assert wording.notice(result.notices[0]) == (
        "The papers do not answer this. 3 papers were searched. 1 more has no readable text."
    )


def test_an_empty_workspace_says_so(workspace, models_dir, ask):
    assert "no papers" in wording.notice(ask("Summarise this paper").notices[0])


def test_a_follow_up_stays_with_the_earlier_paper(papers, ask):
    for first, expected in (("Does quellin lower blood pressure?", "96"), ("Does zorbamab prevent migraine?", "318")):
        assert expected in quotes(ask("How many patients did they enrol?", [turn(ask(first))]))[0]


def test_an_elliptic_follow_up_borrows_the_earlier_question(papers, ask):
    earlier = ask("Does zorbamab change the number of migraine days?")

    assert "In children" in quotes(ask("And in children?", [turn(earlier)]))[0]


def test_a_new_topic_borrows_nothing(papers, ask):
    history = [turn(ask("Does zorbamab prevent migraine?"))]

    assert "17%" in quotes(ask("How much volume did Alpine glaciers lose?", history))[0]
    assert ask("Who won the football world cup in 1998?", history).outcome == "not_found"
    assert ask("Is it made of Swiss cheese?", history).outcome == "not_found"


def test_filters_hold_over_the_earlier_papers(papers, ask):
    history = [turn(ask("Does zorbamab prevent migraine?"))]

    for filters in ({"year_to": 2016}, {"paper_ids": [str(papers.quellin.pk)]}):
        for question in (
            "How many patients did they enrol?",
            "Summarise this paper",
            "Which papers enrolled patients?",
        ):
            result = ask(question, history, filters)
            assert {each["paper_id"] for each in result.citations + result.nearest} == {str(papers.quellin.pk)}


def test_a_summary_quotes_the_abstract_and_conclusions(papers, ask):
    expected = [
        "Zorbamab reduced migraine days by 42% compared with placebo in adults [12].",
        "It was well tolerated.",
        "Zorbamab is an effective preventive treatment for adults with migraine.",
    ]

    assert quotes(ask("Summarise this paper", filters={"paper_ids": [str(papers.zorbamab.pk)]})) == expected
    assert quotes(ask("Summarize the zorbamab paper")) == expected
    assert quotes(ask("总结一下这篇论文", [turn(ask("Does zorbamab prevent migraine?"))])) == expected


def test_a_summary_of_no_particular_paper_asks_which(papers, ask):
    result = ask("Summarise this paper")

    assert (result.outcome, result.codes) == ("not_found", ["which_paper"])


def test_which_papers_quotes_one_sentence_of_each(papers, ask):
    result = ask("Which papers measured adherence with electronic pill bottles?")

    assert sorted(each["title"] for each in result.citations) == [papers.quellin.title, papers.zorbamab.title]
    assert "list_by_search" in result.codes


def test_which_papers_says_when_it_did_not_read_them_all(workspace, papers, ask, monkeypatch):
    monkeypatch.setattr("runs.graph.gathering.MOST_EXAMINED", 2)
    add_paper(workspace, "Diaries", "Adherence was measured with electronic pill bottles and diaries.")

    result = ask("Which papers measured adherence with electronic pill bottles?")

    assert {"code": "list_partial", "examined": 2, "searched": 4} in result.notices
    assert len(result.citations) == 2

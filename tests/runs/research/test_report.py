import re

from tests.support.chat_standin import Reply
from tests.support.trials import ADHERENCE, ENROLLED, approve, plan

UNANSWERED = "Which telescope observed the quasar?"


def sections(run):
    pieces = re.split(r"^## (.*)$", run.message.text, flags=re.M)
    return dict(zip(pieces[1::2], pieces[2::2], strict=True))


def test_with_no_model_the_sections_hold_quotations(trials, workspace, viewer):
    run = approve(plan(workspace, viewer, "Compare the trials", "research"), ADHERENCE, UNANSWERED)
    report = sections(run)
    assert list(report) == [
        "Summary",
        ADHERENCE,
        UNANSWERED,
        "Where the papers disagree",
        "What was not found",
        "References",
    ]
    assert "electronic pill bottles" in report[ADHERENCE]
    assert "counting returned tablets" in report[ADHERENCE]
    assert UNANSWERED in report["What was not found"]
    assert "Quellin in hypertension" in report["References"]
    quotes = {each.number: each.quote for each in run.citations.all()}
    for claim in run.message.claims:
        assert (
            run.message.text[claim["start"] : claim["end"]]
            == f"{quotes[claim['citations'][0]]} [{claim['citations'][0]}]"
        )


def test_filters_hold_and_a_chosen_paper_that_says_nothing_is_named(trials, workspace, viewer):
    chosen = {"paper_ids": [str(trials[name].pk) for name in ("Quellin", "Retreat")]}
    run = approve(plan(workspace, viewer, ADHERENCE, "research", filters=chosen))
    assert {each.paper for each in run.citations.all()} == {trials["Quellin"]}
    assert "Retreat of Alpine glaciers" in sections(run)["What was not found"]


def test_a_failed_task_is_named_and_the_rest_is_checked(trials, chat, workspace, viewer):
    def answer(request):
        if f"Question: {ADHERENCE}" in request.user:
            return Reply(status=400)
        if "disagree" in request.user:
            return "NOT_FOUND"
        number = next(number for number, text in request.evidence.items() if "318" in text)
        return f"They enrolled 318 patients [{number}]. They enrolled 999 patients in Norway [{number}]."

    chat.always("answer", answer)
    run = approve(plan(workspace, viewer, "Compare the trials", "research"), ENROLLED, ADHERENCE)
    assert run.message.extra["failed"] == [{"question": ADHERENCE, "error": "model_request_refused"}]
    assert "failed" in sections(run)[ADHERENCE]
    assert "No disagreement" in sections(run)["Where the papers disagree"]
    assert [claim["verdict"] for claim in run.message.claims] == ["supported", "doubtful"] * 2
    assert run.tokens > 0


def test_a_report_whose_every_task_failed_fails_with_the_cause(trials, chat, workspace, viewer):
    chat.always("answer", Reply(status=401))
    run = approve(plan(workspace, viewer, "Compare the trials", "research"), ENROLLED, ADHERENCE)
    assert (run.status, run.error_code) == ("failed", "model_key_refused")


def test_a_report_with_no_evidence_is_not_found(trials, workspace, viewer):
    run = approve(plan(workspace, viewer, UNANSWERED, "research"))
    assert (run.outcome, run.message.notices[0]["searched"]) == ("not_found", 3)

import re

import pytest

from citedrag.errors import Refusal
from runs.research import extensions, tables
from runs.research.approval import PlanDraft
from sources import papers
from tests.support.chat_standin import Reply
from tests.support.trials import ADHERENCE, ENROLLED, approve, plan, worked


def values(run):
    return {row.title.split()[0]: [cell.value for cell in row.cells] for row in tables.load(run).rows}


def count_patients(request):
    for number, text in request.evidence.items():
        if found := re.search(r"\d+ patients", text):
            return f"{found[0]} [{number}]"
    return "NOT_FOUND"


def test_each_cell_comes_from_its_own_paper(trials, workspace, viewer):
    run = approve(plan(workspace, viewer, f"{ENROLLED} {ADHERENCE}", "table"))
    assert values(run) == {
        "Quellin": [
            "We enrolled 96 patients at one hospital in Chile.",
            "Adherence was measured by counting returned tablets.",
        ],
        "Retreat": ["not found in this paper"] * 2,
        "Zorbamab": [
            "We enrolled 318 patients at nine clinics in Norway.",
            "Adherence was measured with electronic pill bottles.",
        ],
    }
    cited = {each.number: str(each.paper_id) for each in run.citations.all()}
    for row in tables.load(run).rows:
        assert {cited[number] for cell in row.cells for number in cell.citations} <= {row.paper_id}
    assert "| Quellin in hypertension | We enrolled 96 patients at one hospital in Chile. [1] |" in run.message.text


def test_a_models_cells_are_checked_and_sort_as_numbers(trials, chat, workspace, viewer):
    chat.always("answer", lambda request: count_patients(request).replace("96", "97"))
    run = approve(plan(workspace, viewer, "Size", "table"), ENROLLED)
    table = tables.load(run)
    assert [[claim["verdict"] for claim in row.cells[0].claims] for row in table.rows] == [
        ["doubtful"],
        [],
        ["supported"],
    ]
    assert [row.cells[0].value for row in table.sorted_by(1, False)][:2] == ["97 patients", "318 patients"]
    assert [row.cells[0].value for row in table.sorted_by(1, True)][:2] == ["318 patients", "97 patients"]
    assert all(len(set(re.findall("^Paper: (\\w+)", each.user, re.M))) == 1 for each in chat.seen("answer"))


def test_extending_works_out_only_new_cells_and_keeps_corrections(trials, chat, workspace, viewer):
    chat.always("answer", count_patients)
    zorbamab, quellin = trials["Zorbamab"], trials["Quellin"]
    first = approve(plan(workspace, viewer, "Size", "table", filters={"paper_ids": [str(zorbamab.pk)]}), ENROLLED)
    tables.correct(first, viewer, zorbamab.pk, 1, "320 patients")
    chat.reset()

    second = worked(extensions.extend(first, viewer, "more", [quellin.pk], [ADHERENCE, ""])[0])
    assert PlanDraft.as_planned(second).estimate.new_cells == 3
    second = approve(second)
    asked = [(re.search("Paper: (\\w+)", each.user)[1], ENROLLED in each.user) for each in chat.seen("answer")]
    assert sorted(asked) == [("Quellin", False), ("Quellin", True), ("Zorbamab", False)]
    assert not chat.seen("plan")
    corrected = tables.load(second).rows[0].cells[0]
    assert (corrected.value, corrected.drawn) == ("320 patients", "318 patients")
    assert "318" in second.citations.get(number=corrected.citations[0]).quote

    tables.correct(second, viewer, zorbamab.pk, 1, "")
    assert values(first) == {"Zorbamab": ["318 patients"]}


def test_a_failed_cell_fails_alone_and_is_tried_again(trials, chat, workspace, viewer):
    chat.always("answer", lambda request: Reply(status=400) if "Quellin" in request.user else count_patients(request))
    first = approve(plan(workspace, viewer, "Size", "table"), ENROLLED)
    assert (values(first)["Quellin"], values(first)["Zorbamab"]) == (["failed"], ["318 patients"])
    chat.always("answer", count_patients)
    assert values(approve(worked(extensions.extend(first, viewer, "again", [], [])[0])))["Quellin"] == ["96 patients"]


def test_a_removed_paper_keeps_its_old_cells(trials, workspace, editor):
    first = approve(plan(workspace, editor, ENROLLED, "table"))
    papers.remove(workspace, editor, [trials["Quellin"].pk])
    second = approve(worked(extensions.extend(first, editor, "more", [], [ADHERENCE])[0]))
    assert values(second)["Quellin"] == ["We enrolled 96 patients at one hospital in Chile.", "paper removed"]


def test_another_viewer_cannot_correct_a_shared_table(trials, workspace, editor, viewer):
    run = approve(plan(workspace, editor, ENROLLED, "table"))
    workspace.sessions.update(shared=True)
    with pytest.raises(Refusal) as refused:
        tables.correct(run, viewer, trials["Quellin"].pk, 1, "1")
    assert refused.value.status == 403

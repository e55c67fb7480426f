import pytest
from hypothesis import given
from hypothesis import strategies as st

from citedrag.errors import Refusal
from runs.graph.research.plan import MAX_CELLS, MAX_ROWS, MAX_TASKS, as_tasks, own_parts
from runs.models import Run
from runs.research.approval import PlanDraft
from runs.research.limits import clean_tasks
from sources.models import Paper
from tests.support.chat_standin import Reply
from tests.support.trials import ADHERENCE, ENROLLED, approve, plan


@pytest.mark.parametrize(
    ("question", "parts"),
    [
        ("How was it measured? Who paid?", ["How was it measured?", "Who paid?"]),
        ("Who took part, and how long did it last?", ["Who took part", "how long did it last?"]),
        ("Compare sample size, duration and side effects", ["sample size", "duration", "side effects"]),
        ("For each trial:\n1. Dose\n2) Setting\n- Funding", ["Dose", "Setting", "Funding"]),
        ("比较样本量、随访时间和副作用", ["样本量", "随访时间", "副作用"]),
        ("In mice, does zorbamab lower weight and appetite?", ["In mice, does zorbamab lower weight and appetite?"]),
        ("Compare how these 30 trials measured adherence", ["Compare how these 30 trials measured adherence"]),
    ],
)
def test_a_question_is_split_into_its_own_parts(question, parts):
    assert own_parts(question) == parts


@given(st.text("ab ,?;:\n-1.、？", min_size=1, max_size=22).filter(str.strip))
def test_the_parts_of_any_short_question_can_be_approved(question):
    tasks = as_tasks(own_parts(question))
    assert clean_tasks(tasks, "research", 1) == tasks


@given(st.lists(st.sampled_from(["up:0", "up:2", "down:1", "down:2", "up:9", "down:-1", "up:", "x"])))
def test_reordering_loses_no_task(commands):
    draft = PlanDraft(Run(), ["a", "b", "c"])
    for command in commands:
        draft.edit(command)
    assert sorted(draft.questions) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("questions", "papers", "code"),
    [
        ([], 1, "no_tasks"),
        (["a", " "], 1, "empty_task"),
        (["Dose?", "dose?"], 1, "repeated_task"),
        (["x" * 501], 1, "task_too_long"),
        (list(map(str, range(MAX_TASKS + 1))), 1, "too_many_tasks"),
        (["a"], MAX_ROWS + 1, "too_many_papers"),
        (list("abcde"), MAX_CELLS // 5 + 1, "too_many_cells"),
    ],
)
def test_limits_are_refused(questions, papers, code):
    with pytest.raises(Refusal) as refused:
        clean_tasks([{"question": each} for each in questions], "table", papers)
    assert refused.value.code == code


def test_too_large_a_table_is_refused_before_anything_is_queued(workspace, viewer):
    Paper.objects.bulk_create(Paper(workspace=workspace, title="t", state="searchable") for _ in range(MAX_ROWS + 1))
    with pytest.raises(Refusal, match="at most 500 papers"):
        plan(workspace, viewer, "Dose?", "table")
    assert not Run.objects.exists()


def test_the_run_pauses_with_the_planners_tasks(trials, chat, workspace, viewer):
    chat.script("plan", {"tasks": [{"question": ENROLLED}, ADHERENCE, {"question": 7}]})
    run = plan(workspace, viewer, "Compare the trials", "research")
    assert (run.status, run.task.status, run.task.interrupted) == ("awaiting_approval", "SUCCESS", True)
    assert run.plan["tasks"] == [{"question": ENROLLED}, {"question": ADHERENCE}]
    assert run.plan["paper_count"] == 3
    expected = PlanDraft.as_planned(run).estimate.calls

    run = approve(run)
    assert (run.committed, run.decided_by) == (True, viewer)
    assert len(chat.seen("plan")) == 1
    assert len(chat.requests) - 1 == expected


def test_an_unusable_plan_gives_way_to_the_questions_parts(trials, chat, workspace, viewer):
    chat.always("plan", "I would rather not.")
    run = plan(workspace, viewer, f"{ENROLLED} {ADHERENCE}", "research")
    assert (len(run.plan["tasks"]), run.plan["note"]) == (2, "planner_unclear")


def test_a_refused_key_fails_the_run_before_anyone_approves(trials, chat, workspace, viewer):
    chat.always("plan", Reply(status=401))
    run = plan(workspace, viewer, "Compare the trials", "research")
    assert (run.status, run.error_code) == ("failed", "model_key_refused")


def test_an_invalid_edit_keeps_the_form_and_its_text(trials, workspace, viewer, client):
    run = plan(workspace, viewer, ENROLLED, "research")
    client.force_login(viewer)
    reply = client.post(f"/w/lab/runs/{run.pk}/plan", {"action": "approve", "task": ["<b>Dose?", ""]})
    assert reply.status_code == 422
    assert "&lt;b&gt;Dose?</textarea>" in reply.text
    assert "Task 2 is empty" in reply.text
    assert Run.objects.get().status == "awaiting_approval"


def test_the_list_holds_what_the_member_may_approve(trials, workspace, viewer, editor, client):
    run = plan(workspace, viewer, ENROLLED, "research")

    def listed(user):
        client.force_login(user)
        return ENROLLED in [each.question for each in client.get("/w/lab/approvals").context["page"]]

    assert (listed(viewer), listed(editor)) == (True, False)
    workspace.sessions.update(shared=True)
    assert listed(editor)
    approve(run)
    assert not listed(viewer)

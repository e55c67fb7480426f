import csv
import io
import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from tests.support.chat_standin import Reply, usual_text
from tests.support.lab import open_lab
from tests.support.stack import wait_for
from tests.support.trials import ADHERENCE, ENROLLED, write_trials

SIDE_EFFECT = "What was the most common side effect?"


@pytest.fixture(scope="module")
def research_lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("research")
    with open_lab(folder) as lab:
        lab.member.import_path(write_trials(folder / "trials"))
        yield lab


@pytest.fixture
def lab(research_lab):
    research_lab.chat.always("plan", {"tasks": [ENROLLED, ADHERENCE]})
    yield research_lab
    research_lab.chat.reset()


def open_plan(lab, page, mode="Report"):
    lab.member.sign_in(page)
    page.goto(lab.member.url)
    page.get_by_label("Your question").fill("Compare the trials")
    page.locator(".modes").get_by_text(mode).click()
    page.get_by_label("Your question").press("Enter")
    expect(page.locator(".turn:focus-within")).to_contain_text("Approve the plan")
    return page.locator(".turn").get_attribute("id").removeprefix("turn-")


def click(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def task(page, number):
    return page.get_by_label(f"Task {number}", exact=True)


def test_edit_and_approve(lab, page):
    run_id = open_plan(lab, page)
    expect(page.get_by_text("4 papers in scope")).to_be_visible()
    expect(page.get_by_text("about 8 model calls")).to_be_visible()
    click(page, "Add a task")
    expect(task(page, 3)).to_be_focused()
    task(page, 2).fill(ADHERENCE.upper())
    click(page, "Approve and start")
    expect(page.get_by_role("alert")).to_contain_text("Task 3 is empty")
    expect(task(page, 2)).to_have_value(ADHERENCE.upper())
    task(page, 3).fill(SIDE_EFFECT)
    click(page, "Move task 3 up")
    expect(task(page, 2)).to_have_value(SIDE_EFFECT)
    click(page, "Remove task 3")
    expect(task(page, 3)).to_have_count(0)
    click(page, "Approve and start")

    headings = ["Summary", ENROLLED, SIDE_EFFECT, "Where the papers disagree", "What was not found", "References"]
    expect(page.locator(".answer h3")).to_have_text(headings)
    expect(page.get_by_text(f"Plan approved by {lab.member.username}")).to_be_visible()
    assert lab.get(run_id)["decision"]["tasks"] == [{"question": ENROLLED}, {"question": SIDE_EFFECT}]


def test_reject(lab, page):
    run_id = open_plan(lab, page)
    click(page, "Reject")
    expect(page.get_by_text("The plan was rejected.")).to_be_visible()
    assert (lab.get(run_id)["status"], lab.chat.seen("answer")) == ("cancelled", [])


def test_a_second_tab_cannot_approve_again(lab, page):
    run_id = open_plan(lab, page)
    other = page.context.new_page()
    other.goto(page.url)
    other.route("**/runs/*?seen=*", lambda route: route.fulfill(status=204))  # a tab that has not caught up
    lab.chat.script("answer", Reply(hold_after=1))
    click(page, "Approve and start")
    lab.chat.wait_for("answer")
    click(other, "Approve and start")
    expect(other.get_by_text("has approved this already")).to_be_visible()
    lab.chat.release()
    lab.await_status(run_id, "completed")
    assert len(lab.stack.sql("SELECT 1 FROM dispatch_task WHERE subject_id = %s", [run_id])) == 2


def test_a_paused_plan_survives_a_restart(lab, page):
    run_id = open_plan(lab, page)
    lab.stack.stop()
    lab.stack.start()
    page.get_by_role("link", name="Needs your approval").click()
    page.locator("main").get_by_role("link", name="Compare the trials").click()
    click(page, "Approve and start")
    expect(page.locator(".answer")).to_contain_text("318 patients")
    assert (lab.get(run_id)["committed"], len(lab.chat.seen("plan"))) == (True, 1)


def test_after_a_kill_only_unfinished_tasks_run_again(lab, page):
    # More tasks than run at once, so that some are still waiting when the first are saved.
    lab.chat.always("plan", {"tasks": [f"{ENROLLED} ({letter})" for letter in "abcdefghijkl"]})
    lab.chat.script("answer", *[Reply()] * 4)
    lab.chat.always("answer", Reply(hold_after=1))
    run_id = open_plan(lab, page)
    click(page, "Approve and start")
    expect(page.locator(".task-progress .badge", has_text="Done")).to_have_count(4)
    expect(page.locator(".task-progress .badge", has_text="Waiting")).to_have_count(4)
    saved = "SELECT 1 FROM checkpoint_writes WHERE thread_id = %s AND channel = 'findings'"
    wait_for(lambda: len(lab.stack.sql(saved, [run_id])) == 4, "the finished tasks to be saved")
    lab.chat.always("answer", usual_text)
    lab.worker_of(run_id).kill()

    expect(page.locator(".answer")).to_contain_text("318 patients")
    asked = Counter(re.findall(r"\? \((\w)\)", "".join(each.user for each in lab.chat.seen("answer"))))
    assert sorted(asked.values()) == [1] * 8 + [2] * 4  # twice only for those that were under way
    assert len(lab.chat.seen("plan")) == 1


def test_a_kill_while_planning_does_not_call_the_planner_again(lab):
    lab.chat.always("plan", Reply(hold_after=-1))
    run_id = lab.ask(f"{ENROLLED} {ADHERENCE}", mode="research")
    lab.chat.wait_for("plan")
    lab.worker_of(run_id).kill()
    plan = lab.await_status(run_id, "awaiting_approval")["plan"]
    assert (plan["note"], len(plan["tasks"]), len(lab.chat.seen("plan"))) == ("planner_lost", 2, 1)


def test_a_table_fills_sorts_opens_is_corrected_and_extended(lab, page):
    def answer(request):
        number, text = next(iter(request.evidence.items()))
        found = re.search(r"\d+ patients", text)
        return Reply(
            f"{found[0] if found else text} [{number}]", hold_after=0 if "96" in text and not released else None
        )

    released = False
    lab.chat.always("plan", {"tasks": [ENROLLED]})
    lab.chat.always("answer", answer)
    open_plan(lab, page, "Evidence table")
    click(page, "Approve and start")
    expect(page.get_by_text("3 of 4 papers")).to_be_visible()
    expect(page.locator(".evidence")).to_contain_text("318 patients")
    released = True
    lab.chat.release()

    cells = page.locator(".evidence td")
    page.get_by_role("link", name=ENROLLED).click()
    expect(cells).to_contain_text(["96 patients", "318 patients", "not found in this paper", "not found in this paper"])
    cells.first.locator(".cite").click()
    expect(page.locator("#panel mark")).to_contain_text("We enrolled 96 patients")
    cells.first.get_by_role("link", name="Correct").click()
    cells.first.get_by_role("textbox").fill("=96 (<b>94</b> analysed)")
    cells.first.get_by_role("textbox").press("Enter")
    expect(cells.first).to_contain_text("Corrected by")

    page.get_by_role("link", name="Add papers or columns").click()
    page.get_by_label("New columns").fill(ADHERENCE)
    click(page, "Draft the plan")
    expect(page.get_by_text("4 cells to work out")).to_be_visible()
    click(page, "Approve and start")
    latest = page.locator(".turn").nth(1)
    latest.locator("summary", has_text="Export").click()
    expect(latest).to_contain_text("=96 (<b>94</b> analysed)")
    with page.expect_download() as download:
        latest.get_by_role("link", name="CSV", exact=True).click()
    rows = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    quellin = next(row for row in rows if "Quellin" in row["Paper"])
    assert (quellin[ENROLLED], "tablets" in quellin[ADHERENCE]) == ("'=96 (<b>94</b> analysed)", True)

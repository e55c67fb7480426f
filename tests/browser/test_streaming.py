"""The page against real workers, with a model that stops half-way until the test lets it go on."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.chat_standin import Reply
from tests.support.lab import QUESTION
from tests.support.stack import wait_for

HALF, REST = "Honey bees tell each other where food is", " by performing a waggle dance"


def hold_next_answer(lab, times=1):
    lab.chat.script("answer", *[Reply([HALF + " ", REST.lstrip(), " [1]."], hold_after=1)] * times)


def ask_and_hold(page, lab, times=1):
    hold_next_answer(lab, times)
    page.goto(lab.member.url)
    page.get_by_label("Your question").fill(QUESTION)
    page.keyboard.press("Enter")
    expect(page.locator(".draft")).to_have_text(HALF)
    return page.locator("run-follower").get_attribute("data-run")


def expect_one_whole_answer(page):
    expect(page.locator(".answer")).to_have_text(re.compile(rf"^\s*{HALF}{REST} 1\.\s*\w+\s*$"))
    expect(page.locator(".turn")).to_have_count(1)
    expect(page.locator(".draft")).to_have_count(0)


def interrupt_for_good(lab, run_id):
    lab.stack.sql("UPDATE runs_run SET recoveries = 2 WHERE id = %s", [run_id])
    lab.worker_of(run_id).kill()


def run_count(lab):
    return lab.stack.sql("SELECT count(*) FROM runs_run")[0][0]


def test_markdown_and_maths_are_typeset_while_streaming_and_load_nothing(page, lab):
    text = "**Bees** dance $x^2$ [1].\n\n![x](/x.png) <b hx-get='/x'>\n\n| a | b |\n|-|-|\n| 1 | 2 |\n\nThey also hum "
    lab.chat.script(
        "answer", Reply([*re.findall(r"(?s).{1,6}", text), "[1]."], delay=0.02, hold_after=-(-len(text) // 6))
    )
    page.goto(lab.member.url)
    page.get_by_label("Your question").fill(QUESTION)
    page.keyboard.press("Enter")
    draft = page.locator(".draft")
    expect(draft.locator("p").last).to_have_text("They also hum")
    expect(draft.locator("strong, msup, td")).to_have_text(["Bees", "x2", "1", "2"])
    expect(draft.locator("img, b, a")).to_have_count(0)
    page.get_by_text("Steps, searches and timings").click()
    expect(page.locator(".trace")).to_contain_text(f"Searching the papers “{QUESTION}”")
    lab.chat.release()
    page.locator(".answer a.verdict.error").first.click()
    expect(page.locator(".answer .check-detail")).to_contain_text("It cites no source.")


def test_sending_twice_makes_one_run_even_if_the_first_reply_is_lost(page, lab, browser_errors):
    hold_next_answer(lab)
    before = run_count(lab)
    page.goto(lab.member.url)
    page.route(lab.member.url, lambda route: (route.fetch(), route.abort()), times=1)
    page.get_by_label("Your question").fill(QUESTION)
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("cannot be reached")
    assert run_count(lab) == before + 1
    assert {error.split(",")[0] for error in browser_errors} == {"htmx:afterRequest", "htmx:sendError"}
    browser_errors.clear()
    page.get_by_role("button", name="Ask", exact=True).dblclick()
    expect(page.locator(".draft")).to_have_text(HALF)
    lab.chat.release()
    expect_one_whole_answer(page)
    assert run_count(lab) == before + 1


def test_a_reload_mid_answer_replays_the_text_once(page, lab):
    ask_and_hold(page, lab)
    page.reload()
    expect(page.locator(".draft")).to_have_text(HALF)
    lab.chat.release()
    expect_one_whole_answer(page)
    assert len(lab.chat.seen("answer")) == 1


def test_cancel_after_reopening_is_final_in_every_tab(page, new_page, lab):
    run_id = ask_and_hold(page, lab)
    reopened = new_page()
    lab.member.sign_in(reopened)
    reopened.goto(f"{lab.member.url}conversations")
    reopened.get_by_role("link", name=QUESTION).first.click()
    reopened.get_by_role("button", name="Cancel").click()
    for each in (reopened, page):
        expect(each.locator(".turn")).to_contain_text("Cancelled.")
        expect(each.locator(".turn")).not_to_contain_text(HALF)
    wait_for(lab.chat.seen("answer")[0].hung_up.is_set, "the model's connection to close")
    assert not lab.get(run_id)["committed"]


def test_a_restart_of_the_web_server_replays_only_what_was_missed(page, lab):
    ask_and_hold(page, lab)
    with page.expect_response(re.compile(r"/events\?attempt=1&after=\d+"), timeout=120_000):
        lab.stack.leader("web").kill()
        expect(page.locator(".phase")).to_contain_text("connection was lost")
    expect(page.locator(".phase")).to_have_text("Working…")
    expect(page.locator(".draft")).to_have_text(HALF)
    lab.chat.release()
    expect_one_whole_answer(page)


def test_after_a_power_cut_mid_answer_the_page_follows_the_next_attempt(page, lab):
    ask_and_hold(page, lab, times=2)
    lab.stack.kill()
    expect(page.locator(".phase")).to_contain_text("connection was lost")
    lab.stack.start()
    expect(page.locator("run-follower")).to_have_attribute("data-attempt", "2", timeout=120_000)
    expect(page.locator(".draft")).to_have_text(HALF)
    lab.chat.release()
    expect_one_whole_answer(page)


def test_a_run_out_of_recoveries_waits_with_a_continue_button(page, lab):
    run_id = ask_and_hold(page, lab, times=2)
    interrupt_for_good(lab, run_id)
    expect(page.locator(".turn")).to_contain_text("The worker stopped", timeout=120_000)
    expect(page.locator(".turn")).not_to_contain_text(HALF)
    page.get_by_role("button", name="Continue").click()
    expect(page.locator(".draft")).to_have_text(HALF)
    lab.chat.release()
    expect_one_whole_answer(page)


def test_ten_open_tabs_do_not_block_the_site(page, lab):
    ask_and_hold(page, lab)
    tabs = [page, *(page.context.new_page() for _ in range(9))]
    for tab in tabs[1:]:
        tab.goto(page.url)
        expect(tab.locator(".draft")).to_have_text(HALF)
    expect(page.locator(".phase")).to_contain_text("Other tabs are streaming")
    lab.chat.release()
    for tab in tabs:
        expect_one_whole_answer(tab)


START, METADATA = ("run_started", {}), ("metadata", {"committed": True})
DELTA, END = ("answer_delta", {"index": 0, "text": "Forged"}), ("end", {"status": "completed"})
BROKEN_STREAMS = [
    ("no start", [DELTA, METADATA, END]),
    ("second start", [START, DELTA, START]),
    ("another run", [START, (DELTA[0], DELTA[1] | {"run_id": "other"})]),
    ("gap in deltas", [START, DELTA, (DELTA[0], DELTA[1] | {"index": 2})]),
    ("gap in deltas", [START, DELTA, DELTA]),
    ("gap in events", [START, DELTA, ("trace", {"seq": 9})]),
    ("second metadata", [START, DELTA, METADATA, METADATA, END]),
    ("completed without metadata", [START, DELTA, END]),
    ("event after end", [START, DELTA, METADATA, END, METADATA]),
    ("malformed data", [START, DELTA, ("answer_delta", '{"index": 1, "te')]),
    ("malformed data", [START, DELTA, ("end", {"status": "fine"})]),
]


def forge_stream(page, run_id, events, before=lambda: None):
    """The next stream that the page opens gives these events, and closes."""

    def frame(seq, kind, data):
        envelope = {"run_id": run_id, "attempt": 1, "seq": seq}
        return f"event: {kind}\ndata: {data if isinstance(data, str) else json.dumps(envelope | data)}\n\n"

    def reply(route):
        before()
        body = "".join(frame(seq, *event) for seq, event in enumerate(events, 1))
        route.fulfill(content_type="text/event-stream", body=body)

    page.route(re.compile("/events"), reply, times=1)


def test_no_protocol_violation_is_taken_for_success(page, lab):
    run_id = ask_and_hold(page, lab)
    before = run_count(lab)
    for rule, events in BROKEN_STREAMS:
        forge_stream(page, run_id, events)
        with (
            page.expect_console_message(lambda message, rule=rule: message.text.endswith(rule)),
            page.expect_response(lambda response: "?seen=" in response.url and response.status == 204),
        ):
            page.reload()
        expect(page.locator(".draft")).to_have_text(HALF)
        expect(page.locator(".answer")).to_have_count(0)
    lab.chat.release()
    expect_one_whole_answer(page)
    assert run_count(lab) == before


@pytest.mark.parametrize("events", [[START], [START, DELTA, METADATA, END]], ids=["just stops", "claims to be done"])
def test_a_stream_is_not_believed_while_the_server_says_still_running(page, lab, events):
    forge_stream(page, ask_and_hold(page, lab), events)
    with page.expect_response(lambda response: "?seen=" in response.url and response.status == 204):
        page.reload()
    expect(page.locator(".draft")).to_have_text(HALF)
    expect(page.locator(".answer")).to_have_count(0)
    lab.chat.release()
    expect_one_whole_answer(page)


def test_a_stream_that_stays_silent_does_not_hide_the_answer(page, lab):
    run_id = ask_and_hold(page, lab)
    page.clock.install()
    page.route(re.compile("/events"), lambda route: None)
    with page.expect_request(re.compile("/events")):
        page.reload()
    lab.chat.release()
    lab.await_status(run_id, "completed")
    page.clock.fast_forward(20_000)
    expect_one_whole_answer(page)


@pytest.mark.parametrize("status", ["completed", "cancelled", "interrupted"])
def test_after_a_violation_the_page_shows_what_the_server_says(page, lab, status):
    run_id = ask_and_hold(page, lab)

    def finish():
        endings = {
            "completed": lab.chat.release,
            "cancelled": lambda: lab.api.post(f"/runs/{run_id}/cancel"),
            "interrupted": lambda: interrupt_for_good(lab, run_id),
        }
        endings[status]()
        lab.await_status(run_id, status)

    forge_stream(page, run_id, [START, DELTA, END], before=finish)
    page.reload()
    expect(page.locator(".turn")).to_have_attribute("data-status", status)
    expect(page.locator(".turn")).not_to_contain_text("Forged")

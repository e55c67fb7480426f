import re

from playwright.sync_api import expect

from tests.support.chat_standin import Reply
from tests.support.lab import QUESTION


def ask(page):
    page.get_by_label("Your question").fill(QUESTION)
    page.keyboard.press("Enter")


def test_inviting_a_colleague_sharing_a_conversation_and_removing_them(page, new_page, lab, browser_errors):
    page.goto(lab.member.url)
    page.get_by_role("link", name="Members").click()
    page.get_by_role("button", name="Invite").click()
    link = page.locator(".secret").inner_text()

    guest = new_page()
    guest.goto(link)
    guest.get_by_label("Username").fill("grace")
    for field in guest.locator("[type=password]").all():
        field.fill("a long pass phrase")
    guest.get_by_role("button", name="Create account and join").click()
    expect(guest.get_by_label("Your question")).to_be_visible()
    expect(guest.get_by_role("link", name="Add papers")).to_have_count(0)

    lab.chat.script("answer", Reply(["Honey bees tell ", "each other a secret [1]."], hold_after=1))
    page.goto(lab.member.url)
    ask(page)
    expect(page.locator(".draft")).to_have_text("Honey bees tell")
    conversation = page.url
    assert guest.goto(conversation).status == 404
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_text("Everyone in this workspace can now read")).to_be_visible()

    guest.goto(f"{lab.member.url}conversations")
    with guest.expect_request(re.compile("/events")) as opened:
        guest.get_by_role("link", name=QUESTION).click()
    expect(guest.locator(".draft")).to_have_text("Honey bees tell")

    page.get_by_role("link", name="Members").click()
    page.once("dialog", lambda dialog: dialog.accept())
    ended = []
    for event in ("requestfinished", "requestfailed"):
        guest.on(event, lambda request: ended.append(request))
    page.get_by_role("listitem").filter(has_text="grace").get_by_role("button", name="Remove").click()
    expect(page.get_by_text("grace is no longer a member.")).to_be_visible()
    expect(guest.get_by_text("no access")).to_be_visible()
    assert opened.value in ended

    lab.chat.release()
    page.goto(conversation)
    expect(page.locator(".answer")).to_contain_text("a secret")
    assert "a secret" not in guest.content()
    assert guest.goto(conversation).status == 404

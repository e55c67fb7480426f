"""The library, the reader and the keyboard."""

import pytest
from playwright.sync_api import expect

from tests.support.pages import DANCE, bee_pdf

TITLE = "How honey bees share what they find"


@pytest.fixture(scope="module")
def member(stack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("papers")
    (folder / "bees.pdf").write_bytes(bee_pdf())
    (folder / "crows.md").write_text("# Crows and their tools\n\nCrows bend wire into hooks.")
    member = stack.member()
    member.import_path(folder)
    return member


def clipboard(page):
    expect(page.locator("#toast")).to_have_text("Copied.")
    return page.evaluate("() => navigator.clipboard.readText()")


def test_text_dragged_over_on_a_page_is_copied_with_its_citation_or_asked_about(new_page, member):
    page = new_page(permissions=["clipboard-read", "clipboard-write"])
    member.sign_in(page)
    page.goto(f"{member.url}papers")
    page.get_by_role("link", name=TITLE).click()
    page.get_by_label("Next page").click()
    line = page.locator(".words text", has_text=DANCE)
    line.scroll_into_view_if_needed()
    box = line.bounding_box()
    page.mouse.move(box["x"] + 1, box["y"] + box["height"] / 2)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 0.5, box["y"] + box["height"] / 2, steps=5)
    page.mouse.up()
    page.get_by_role("button", name="Copy with citation").click()
    assert clipboard(page) == f"“{DANCE}”\n{TITLE}. p. 1042."

    page.get_by_role("link", name="Ask about this", exact=True).click()
    expect(page.get_by_label("Your question")).to_have_value(f"“{DANCE}”\n")
    expect(page.get_by_label("Only this paper")).to_be_checked()
    page.keyboard.type("What grows with the distance?")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Good answer").click()
    expect(page.get_by_role("button", name="Good answer")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("button", name="Copy with references").click()
    assert f"[1] {TITLE}. p. 1042." in clipboard(page)


def test_the_table_narrows_as_you_type_and_acts_on_ticked_rows(page, member):
    member.sign_in(page)
    page.goto(f"{member.url}papers")
    page.keyboard.press("/")
    page.keyboard.type("crows")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_label("Select every paper on this page").check()
    page.locator("summary", has_text="Tag").click()
    page.get_by_label("Name of the tag").fill("birds")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_contain_text(["birds"])
    page.goto(f"{member.url}papers")
    page.get_by_text("Filters").click()
    page.locator("[name=tags]").select_option("birds")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_label("Crows and their tools").check()
    expect(page.locator("#selected-count")).to_have_text("1 selected")
    page.get_by_role("button", name="Remove").click()  # Playwright answers No to the question that this asks
    page.get_by_role("button", name="Ask about these").click()
    expect(page.locator(".chosen-papers")).to_contain_text("Crows and their tools")


def test_enter_does_not_send_while_an_input_method_composes(page, member):
    member.sign_in(page)
    page.goto(member.url)
    question = page.get_by_label("Your question")
    question.fill("crows ")
    input_method = page.context.new_cdp_session(page)
    input_method.send("Input.imeSetComposition", {"text": "hoo", "selectionStart": 3, "selectionEnd": 3})
    input_method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    input_method.send("Input.insertText", {"text": "hooks"})
    page.keyboard.press("Enter")
    expect(page.locator(".question")).to_have_text("crows hooks")


def test_on_a_phone_a_hit_opens_over_the_page_and_gives_the_focus_back(new_page, member):
    page = new_page(viewport={"width": 360, "height": 700})
    member.sign_in(page)
    page.goto(member.url)
    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="Search", exact=True).click()
    page.get_by_label("Search inside the papers").fill("waggle run")
    page.keyboard.press("Enter")
    hit = page.locator(".hits a").first
    hit.press("Enter")
    expect(page.locator("#panel:modal .marks rect").first).to_be_in_viewport()
    page.keyboard.press("ArrowLeft")
    expect(page.get_by_label("Page", exact=True)).to_have_value("1041")
    page.keyboard.press("Escape")
    expect(hit).to_be_focused()
    for path in ("", "papers", "conversations", "search?q=bees"):
        page.goto(member.url + path)
        assert page.evaluate("() => document.documentElement.scrollWidth") == 360

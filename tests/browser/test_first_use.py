"""From the one command to a highlighted sentence, with no key, database or model of the user's own."""

import io

from PIL import Image
from playwright.sync_api import expect

from tests.support.pages import DANCE, bee_pdf
from tests.support.stack import PASSWORD, Stack

CROWS = "New Caledonian crows bend wire into hooks to lift a bucket of food."


def yellow_share(page, locator):
    """How much of what is on screen there is highlighter."""
    image = Image.open(io.BytesIO(page.screenshot(clip=locator.bounding_box()))).convert("RGB")
    colours = image.getcolors(image.width * image.height)
    return sum(count for count, (red, _, blue) in colours if red - blue > 50) / (image.width * image.height)


def ask(page, question):
    page.get_by_label("Your question").fill(question)
    page.keyboard.press("Enter")
    turn = page.locator(".turn", has_text=question)
    expect(turn).to_have_attribute("data-status", "completed")
    return turn


def test_from_the_printed_link_to_a_highlighted_sentence(page, tmp_path):
    with Stack(tmp_path / "my 论文") as stack:
        page.goto(stack.setup_url)
        page.get_by_label("Username").fill("ada")
        for field in page.locator("[type=password]").all():
            field.fill(PASSWORD)
        page.get_by_role("button", name="Create account").click()

        page.get_by_role("link", name="Add your papers").click()
        page.locator("[type=file]").first.set_input_files(
            [
                {"name": "bees.pdf", "mimeType": "application/pdf", "buffer": bee_pdf()},
                {"name": "crows.md", "mimeType": "text/markdown", "buffer": f"# Crows\n\n{CROWS}".encode()},
            ]
        )
        expect(page.locator("[data-outcome=created]")).to_have_count(2, timeout=180_000)
        page.get_by_role("link", name="Ask a question").click()

        turn = ask(page, "What does the duration of the waggle run depend on?")
        expect(turn.get_by_text("Quotations from the papers")).to_be_visible()
        quotation = turn.locator("blockquote", has_text=DANCE)
        expect(quotation).to_contain_text("p. 1042")
        quotation.locator("a.cite").click()
        highlight = page.locator("#panel .marks rect")
        expect(page.locator("#panel img")).to_have_js_property("naturalWidth", 1500)
        expect(highlight).to_be_in_viewport(ratio=1)
        expect(quotation).to_be_in_viewport()
        assert yellow_share(page, highlight) > 0.6
        line = page.locator("#panel .words text", has_text=DANCE).bounding_box()
        assert abs(line["y"] - highlight.bounding_box()["y"]) < line["height"] / 2

        page.get_by_label("Next page").click()
        expect(page.get_by_label("Page", exact=True)).to_have_value("1043")
        expect(highlight).to_have_count(0)
        page.get_by_label("Previous page").click()
        expect(highlight).to_be_in_viewport()
        original = page.get_by_role("link", name="Original file").get_attribute("href")
        assert page.request.get(stack.url + original).body() == bee_pdf()

        turn = ask(page, "How do New Caledonian crows make hooks?")
        turn.locator("blockquote", has_text=CROWS).locator("a.cite").click()
        expect(page.locator("#panel mark")).to_have_text(CROWS)

        page.keyboard.press("Escape")
        page.get_by_role("link", name="Ask", exact=True).click()
        turn = ask(page, "What is the melting point of tungsten?")
        expect(turn.locator(".not-found")).to_contain_text("2 papers were searched")
        page.get_by_role("link", name="Conversations", exact=True).click()
        expect(page.locator("#sessions li")).to_have_count(2)
        page.close()

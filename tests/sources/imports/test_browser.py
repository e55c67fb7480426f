import base64

from playwright.sync_api import expect

from tests.sources.imports.steps import about
from tests.support.pdfs import make_pdf
from tests.support.stack import Stack
from tests.support.zotero_standin import ZoteroStandin

DROP = """files => {
    const dataTransfer = new DataTransfer();
    for (const [name, content] of files) {
        dataTransfer.items.add(new File([Uint8Array.from(atob(content), c => c.charCodeAt(0))], name));
    }
    document.querySelector("h1").dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def hits(member, word):
    found = member.api().get(f"/workspaces/{member.slug}/search", params={"q": word, "rerank": False}).json()["hits"]
    return [hit["title"] for hit in found if word in hit["text"]]


def outcome(page, text):
    return page.locator(".outcomes li", has_text=text)


def test_dropped_and_chosen_files_each_get_a_result(stack, page):
    member = stack.member()
    member.sign_in(page)
    page.goto(f"{member.url}add/")
    contents = {"swifts.pdf": make_pdf(about("swifts").decode()), "locked.pdf": make_pdf("Secret.", password="x")}
    page.evaluate(DROP, [[name, base64.b64encode(content).decode()] for name, content in contents.items()])

    expect(outcome(page, "swifts.pdf")).to_contain_text("Added")
    expect(outcome(page, "locked.pdf")).to_contain_text("needs a password")

    many = [{"name": f"{n}.txt", "mimeType": "text/plain", "buffer": about(f"flock{n}")} for n in range(120)]
    page.set_input_files("#files", many)
    expect(page.locator("#tab-created")).to_have_text("Added 121")
    assert hits(member, "swifts")


def test_connect_browse_import_refresh_and_remove(page, tmp_path):
    with ZoteroStandin() as zotero, Stack(tmp_path / "home", {"CITEDRAG_ZOTERO_URL": zotero.url}) as stack:
        zotero.personal.add_item("My diary")
        group = zotero.add_group(7, "Bird lab")
        birds = group.add_collection("Birds")
        swifts = group.add_item("Swifts of the north", collections=[birds])
        file = group.attach(swifts, "swifts.pdf", make_pdf(about("swifts").decode()))
        group.attach(group.add_item("Salmon runs"), "salmon.pdf", None)
        member = stack.member()
        member.sign_in(page)

        page.goto(f"{member.url}sources/")
        page.get_by_role("link", name="Paste a key").click()
        page.get_by_label("API key").fill(zotero.key)
        page.get_by_role("button", name="Connect").click()
        page.get_by_label("Library", exact=True).select_option(label="Bird lab")
        page.get_by_role("button", name="Check connection").click()
        expect(page.locator("#checked")).to_contain_text("has 2 items")
        page.get_by_role("button", name="Save").click()

        expect(page.get_by_text("Not imported")).to_have_count(2)
        page.get_by_label("Salmon runs").check()
        page.get_by_role("button", name="Import selected").click()
        expect(outcome(page, "Salmon runs")).to_contain_text("WebDAV")
        page.get_by_role("link", name="Back to the source").click()
        page.get_by_label("Collection").select_option(label="Birds")
        expect(page.get_by_text("Salmon runs")).to_have_count(0)
        page.get_by_label("Follow").check()
        page.get_by_role("button", name="Import this collection").click()
        expect(outcome(page, "Swifts of the north")).to_contain_text("Added")
        expect(page.locator("#import")).to_have_attribute("data-status", "done")
        assert hits(member, "swifts") == ["Swifts of the north"]

        group.replace_file(file, make_pdf(about("swallows").decode()))
        group.edit(swifts, date="2022")
        group.add_item("Terns at sea", collections=[birds])
        page.get_by_role("link", name="Back to the source").click()
        expect(page.get_by_role("row", name="Swifts")).to_contain_text("Changed at source")
        page.get_by_role("button", name="Refresh").click()
        expect(outcome(page, "Swifts of the north")).to_contain_text("Updated")
        expect(outcome(page, "Terns at sea")).to_contain_text("Added")
        assert hits(member, "swallows") and not hits(member, "swifts")

        page.get_by_role("link", name="Back to the source").click()
        page.get_by_label("Swifts of the north").check()
        page.once("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Remove selected").click()
        expect(page.get_by_role("row", name="Swifts")).to_contain_text("Not imported")
        assert not hits(member, "swallows") and swifts in group.items
        assert zotero.key not in stack.log

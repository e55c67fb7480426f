"""Papers and answers for tests of the pages, and a way to look into what they render."""

import lxml.html
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from sources.imports import jobs
from tests.support import queue
from tests.support.pdfs import make_pdf
from tests.support.run_steps import Attempt, queued

HTMX = {"HX-Request": "true"}
MARKUP = '<img src=x hx-get="/x"><b hx-post="/y">'
DANCE = "The duration of the waggle run grows with the distance to the food."


def bee_pdf():
    """Three sheets, printed 1041 to 1043. DANCE is low on the second."""
    filler = "\n".join(f"Hive {number} was weighed at dawn and again at dusk on every day." for number in range(24))
    pages = ["# Introduction\nHoney bees live in colonies.", f"# Results\n{filler}\n{DANCE}", "Wasps do not dance."]
    return make_pdf(*pages, title="How honey bees share what they find", first_page=1041)


def url(name, *args):
    return reverse(name, args=["lab", *args])


def html(response):
    assert response.status_code in (200, 422), response
    return lxml.html.fromstring(response.content.decode())


def texts(tree, path):
    return [" ".join(each.text_content().split()) for each in tree.xpath(path)]


def upload(workspace, user, filename, content):
    """The document made by the real import. Needs the `models_dir` fixture."""
    jobs.start_upload(workspace, user, [SimpleUploadedFile(filename, content)])
    queue.drain("imports")
    return workspace.documents.get(filename=filename, status="ready")


def citation_of(document, quote, number=1):
    passage = document.passages.get(text__contains=quote)
    [(place, sentence)] = [each for each in enumerate(passage.sentences) if each[1]["text"] == quote]
    return {
        "number": number,
        "paper_id": str(document.paper_id),
        "document_id": str(document.pk),
        "passage_id": passage.pk,
        "sentence": place,
        "title": document.paper.title,
        "page": sentence["page"],
        "page_label": document.page_labels[sentence["page"] - 1] if document.page_labels else "",
        "section": passage.section,
        "quote": quote,
        "boxes": sentence["boxes"],
    }


def answered(workspace, user, question="Do bees dance?", session_id=None, **state):
    queued(workspace, user, question, session_id=session_id)
    return Attempt().commit(**state)

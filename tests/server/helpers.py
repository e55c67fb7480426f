import re

from tests.support.pdfs import Sheets
from tests.support.stack import wait_for

QUESTION = "How long can tardigrades survive without water?"
ANSWER = "Tardigrades can survive without water for about thirty years."


def write_paper(path, sentence=ANSWER, title="On the hardiness of small animals"):
    sheets = Sheets()
    sheets.line(title, 72, 72, size=18)
    sheets.paragraph(f"We collected moss from twelve roofs. {sentence} Further work is planned.", 72, 120)
    path.write_bytes(sheets.bytes())
    return path


def settled(api, run_id, status="completed"):
    def ended():
        response = api.get(f"/runs/{run_id}")
        return response.is_success and response.json()["status"] in (status, "failed", "cancelled") and response.json()

    run = wait_for(ended, f"the run to be {status}", 300)
    assert run["status"] == status, run
    return run


def one_sentence(result):
    """What a refused command said, checked to be a single line and no traceback."""
    assert result.returncode == 1
    assert len(result.stderr.strip().splitlines()) == 1, result.stderr
    return result.stderr


def open_citation(client, slug, run_id, number=1):
    """Follow a citation as a browser does. Gives the reader's HTML and the image of the cited page."""
    reader = client.get(f"/w/{slug}/runs/{run_id}/citations/{number}")
    assert reader.status_code == 200
    assert 'class="marks"' in reader.text, "the page has no highlight"
    image = client.get(re.search(r'<img src="([^"]+/pages/[^"]+)"', reader.text)[1])
    assert image.headers["Content-Type"].startswith("image/")
    return reader.text, image.content


def upload(client, slug, path):
    with path.open("rb") as file:
        response = client.post(f"/w/{slug}/add/", files={"files": file})
    assert response.status_code < 400, response.text

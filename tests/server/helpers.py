from tests.support.stack import wait_for

QUESTION = "How long can tardigrades survive without water?"
ANSWER = "Tardigrades can survive without water for about thirty years."


def write_paper(path, sentence=ANSWER, title="On the hardiness of small animals"):
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(str(path))
    canvas.setFont("Helvetica-Bold", 18)
    canvas.drawString(72, 760, title)
    canvas.setFont("Helvetica", 11)
    for number, line in enumerate(["We collected moss from twelve roofs.", sentence, "Further work is planned."]):
        canvas.drawString(72, 710 - 14 * number, line)
    canvas.save()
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

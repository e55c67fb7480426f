"""Three small papers and the steps of a research run, in the test's own process."""

import uuid

from runs import lifecycle
from runs.submission import Submission, submit
from tests.support.queue import drain

TRIALS = {
    "Zorbamab for migraine": "# Methods\nWe enrolled 318 patients at nine clinics in Norway. "
    "Adherence was measured with electronic pill bottles.\n\n# Results\nNausea was the most common side effect.",
    "Quellin in hypertension": "# Methods\nWe enrolled 96 patients at one hospital in Chile. "
    "Adherence was measured by counting returned tablets.\n\n# Results\nDizziness was the most common side effect.",
    "Retreat of Alpine glaciers": "# Methods\nIce thickness was mapped with airborne radar.",
}
ENROLLED, ADHERENCE = "How many patients were enrolled?", "How was adherence measured?"


def write_trials(folder):
    folder.mkdir(exist_ok=True)
    for title, text in TRIALS.items():
        (folder / f"{title}.md").write_text(f"# {title}\n\n{text.replace('# ', '## ')}")
    return folder


def plan(workspace, user, question, mode, **fields):
    run, _created = submit(workspace, user, Submission(str(uuid.uuid4()), question, mode=mode, **fields))
    return worked(run)


def worked(run):
    drain("answers")
    return type(run).objects.get(pk=run.pk)


def approve(run, *questions):
    tasks = [{"question": each} for each in questions] or None
    return worked(lifecycle.resume(run, run.author, "approve", tasks))

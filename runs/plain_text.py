"""A committed answer as the terminal shows it."""

from runs.models import Run


def answer(run: Run) -> str:
    sources = [f"[{each.number}] {each.title}, p. {each.page_label or each.page}" for each in run.citations.all()]
    return "\n\n".join(filter(None, [run.message.text, "\n".join(sources)]))

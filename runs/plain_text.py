"""A committed answer as the terminal shows it."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from runs import serialize, wording
from runs.models import Run


def answer(run: Run) -> str:
    shown = serialize.run_json(run)
    doubts = [
        f"{wording.verdict(claim)}: “{claim['text']}” {claim['reason']}"
        for claim in shown["claims"]
        if claim["verdict"] != "supported"
    ]
    nearest = [f"“{each['quote']}” ({_place(each)})" for each in shown["nearest"]]
    blocks = [
        [shown["answer"]],
        [f"[{each['number']}] {_place(each)}" for each in shown["citations"]],
        doubts,
        [each["message"] for each in shown["notices"] if each["message"] != shown["answer"]],
        nearest and [_("Nearest passages:"), *nearest],
    ]
    text = "\n\n".join(filter(None, map("\n".join, blocks)))
    # A paper or a model must not be able to send the terminal its control codes.
    return "".join(char for char in text if char in "\n\t" or not (char < " " or "\x7f" <= char <= "\x9f"))


def _place(sentence: Mapping[str, Any]) -> str:
    page = sentence.get("page_label")
    where = _("p. %(page)s") % {"page": page} if page else sentence.get("section")
    return ", ".join(filter(None, dict.fromkeys([sentence["title"], where])))

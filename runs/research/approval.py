"""The plan as a member is editing it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.utils.translation import gettext_lazy as _

from citedrag.errors import Refusal
from citedrag.providers import profiles
from citedrag.providers.chat.types import Resolved
from runs.graph.research.plan import MAX_TASKS
from runs.models import Run
from runs.research import estimates

NOTES = {
    "own_parts": _("With no chat model, the plan starts from the parts of your question. Edit it as you need."),
    "planner_unclear": _("The model did not return a usable plan, so this one starts from the parts of your question."),
    "planner_lost": _("The work was interrupted while planning, so this plan starts from the parts of your question."),
    "extension": _(
        "Cells that the earlier table has, and their corrections, are kept. Rewording a column starts it afresh."
    ),
}


@dataclass
class PlanDraft:
    run: Run
    questions: list[str]
    error: str = ""
    focus: int | None = None

    @classmethod
    def as_planned(cls, run: Run) -> "PlanDraft":
        return cls(run, [task["question"] for task in (run.plan or {})["tasks"]])

    def edit(self, command: str) -> None:
        """`add`, or `up`, `down` or `remove` with a position, as in `up:2`."""
        verb, _colon, position = command.partition(":")
        questions = self.questions
        at = int(position) if position in map(str, range(len(questions))) else None
        if verb == "add" and self.can_add:
            questions.append("")
            self.focus = len(questions) - 1
        elif verb == "remove" and at is not None:
            del questions[at]
            self.focus = min(at, len(questions) - 1)
        elif verb in ("up", "down") and at is not None:
            self.focus = max(0, at - 1) if verb == "up" else min(at + 1, len(questions) - 1)
            questions.insert(self.focus, questions.pop(at))

    @property
    def tasks(self) -> list[dict[str, Any]]:
        return [{"question": question} for question in self.questions]

    @property
    def can_add(self) -> bool:
        return len(self.questions) < MAX_TASKS

    @property
    def note(self) -> str:
        return str(NOTES.get((self.run.plan or {}).get("note", ""), ""))

    @cached_property
    def model(self) -> Resolved | None:
        try:
            return profiles.resolve(self.run.provider_profile_id)
        except Refusal:
            return None  # approving says why it cannot

    @property
    def destination(self) -> str:
        return self.model.destination if self.model else ""

    @cached_property
    def estimate(self) -> estimates.Estimate:
        return estimates.estimate(self.run, [" ".join(each.split()) for each in self.questions], self.model)

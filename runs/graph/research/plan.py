"""Drafts the list of tasks, and says what carrying it out will cost."""

import re
from typing import Any

from citedrag.providers.chat.types import ChatError
from runs.graph.context import Collaborators
from runs.graph.research import prompts
from runs.graph.research.state import State, Task

MAX_TASKS = 12
MAX_TASK_LENGTH = 500
MAX_ROWS = 500
MAX_CELLS = 2_000

_BULLET = re.compile(r"^\s*(?:[-*•]\s|\(?\d{1,2}[.)、）](?!\d))\s*", re.M)
_PART_END = re.compile(
    r"\n|[;；]|(?<=？)|(?<=\?)\s|(?:, (?:and )?| and )(?=(?:how|what|which|why|whether|who)\b(?! is more))", re.I
)
_LIST = re.compile(
    r"(?:.*[:：]|(?:compare|list|extract|tabulate|what (?:is|are|was|were))\s|比较|列出|提取)(?P<items>.*[,，、].*)",
    re.I,
)
_ITEM_END = re.compile(r",(?!\d)\s*(?:and\s)?|\sand\s(?!.*,)|[，、]|(?:以及|和)(?!.*[，、])")
_LONGEST_ITEM = 60  # a longer one is a clause, not a name for something to look up


def own_parts(question: str) -> list[str]:
    """Its separate questions, lines and listed items: a start for the member to edit."""
    parts: list[str] = []
    for part in filter(None, map(str.strip, _PART_END.split(_BULLET.sub("", question)))):
        listed = _LIST.fullmatch(part)
        items = [item.strip(" .?。？") for item in _ITEM_END.split(listed["items"])] if listed else []
        parts += items if items and max(map(len, items)) <= _LONGEST_ITEM else [part]
    asked = [part for part in parts if any(map(str.isalnum, part)) and not part.endswith((":", "："))]
    return asked or [question]


def as_tasks(questions: list[str]) -> list[Task]:
    lines = (" ".join(question.split())[:MAX_TASK_LENGTH].strip() for question in questions)
    return [{"question": line} for line in {line.casefold(): line for line in lines if line}.values()]


def draft(mode: str, state: State, context: Collaborators, may_call: bool) -> State:
    if earlier := state.get("earlier"):
        return {"tasks": as_tasks(earlier["columns"]), "plan_note": "extension"}
    note = "own_parts"
    if context.chat and not may_call:
        note = "planner_lost"
    elif context.chat:
        context.trace("plan")
        prompt = prompts.planning(state["question"], state.get("history") or [], state["papers"], state["paper_count"])
        try:
            if tasks := as_tasks(_questions(context.chat.json(prompts.PLAN[mode], prompt))):
                return {"tasks": tasks[:MAX_TASKS], "plan_note": ""}
        except ChatError as error:
            if not error.is_about_the_reply:
                raise
        note = "planner_unclear"
    return {"tasks": as_tasks(own_parts(state["question"])), "plan_note": note}


def _questions(reply: dict[str, Any]) -> list[str]:
    tasks = reply.get("tasks")
    questions = (
        [task.get("question") if isinstance(task, dict) else task for task in tasks] if type(tasks) is list else []
    )
    return [question for question in questions if isinstance(question, str)]

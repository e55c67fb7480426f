"""An evidence table: a row for each paper, a column for each task, and each cell drawn from its own paper alone."""

import re
from bisect import bisect_right
from functools import partial
from itertools import accumulate
from typing import Any

from runs.checks.claims import plain
from runs.checks.markers import escape
from runs.graph import checking, cited, writing
from runs.graph.cited import Cited
from runs.graph.context import Collaborators, Sentence
from runs.graph.research import findings, phrases, prompts
from runs.graph.research.state import FAILED, FOUND, REMOVED, Finding, PaperRow, State

SENTENCES_SHOWN = 6
MODEL_LEEWAY = 3  # a model can still say that the sentences do not answer, so it is shown doubtful ones too
_BARE_PIPE = re.compile(r"(?<!\\)\|")


def rows(state: State) -> list[PaperRow]:
    earlier = state.get("earlier")
    return list({row["paper_id"]: row for row in [*(earlier["rows"] if earlier else []), *state["papers"]]}.values())


def known(state: State) -> dict[tuple[str, str], Finding]:
    """By paper and question. A cell that failed in the earlier table is worked out again."""
    earlier = state.get("earlier")
    kept = [each for each in earlier["findings"] if each["state"] != FAILED] if earlier else []
    return {(each["paper_id"], each["question"]): each for each in [*kept, *state.get("findings", [])]}


def branches(state: State) -> list[dict[str, Any]]:
    done, questions = known(state), [task["question"] for task in state["tasks"]]
    wanted = (
        {**paper, "questions": [each for each in questions if (paper["paper_id"], each) not in done]}
        for paper in state["papers"]
    )
    return [branch for branch in wanted if branch["questions"]]


def work(branch: dict[str, Any], context: Collaborators) -> list[Finding]:
    paper_id, evidence = branch["paper_id"], list[Sentence]()
    row = [
        findings.attempt(context, partial(_cell, context, question, paper_id, evidence), question, paper_id)
        for question in branch["questions"]
    ]
    if context.chat:  # one judgement for the row
        filled = [cell for cell in row if cell["state"] == FOUND]
        together = cited.join([{**cell["cited"], "claims": []} for cell in filled], "\n")
        for cell, checked in zip(filled, _lines(checking.check(context, together, evidence)), strict=True):
            cell["cited"] = checked
    context.trace("row", paper_id=paper_id, query=branch["title"], cells=[_preview(cell) for cell in row])
    return row


def _cell(context: Collaborators, question: str, paper_id: str, evidence: list[Sentence]) -> Cited | None:
    limit, leeway = (SENTENCES_SHOWN, MODEL_LEEWAY) if context.chat else (1, 0)
    sentences = context.library.per_paper(question, [paper_id], limit, leeway).get(paper_id)
    if not sentences:
        return None
    if context.chat is None:
        return cited.quote(sentences, prefix="")
    evidence += sentences
    if written := writing.write(context, question, sentences, prompts.CELL):
        written["answer"] = _BARE_PIPE.sub(r"\\|", " ".join(written["answer"].split()))
    return written and checking.check_locally(context, written, sentences)


def _preview(cell: Finding) -> dict[str, Any]:
    text = cell["cited"]
    return {
        "question": cell["question"],
        "state": cell["state"],
        "text": plain(text["answer"]),
        "flags": sorted({claim["verdict"] for claim in text["claims"]} - {"supported"}),
        "sources": [[each["passage_id"], each["sentence"]] for each in text["citations"]],
    }


def _lines(whole: Cited) -> list[Cited]:
    """Undoes `cited.join` of one-line texts, keeping the shared numbers."""
    lines = whole["answer"].split("\n") if whole["answer"] else []
    starts = list(accumulate((len(line) + 1 for line in lines), initial=0))
    parts = [Cited(answer=line, citations=[], claims=[], notices=whole["notices"]) for line in lines]
    for claim in whole["claims"]:
        index = bisect_right(starts, claim["start"]) - 1
        parts[index]["claims"].append(
            {**claim, "start": claim["start"] - starts[index], "end": claim["end"] - starts[index]}
        )
    for part in parts:
        numbers = dict.fromkeys(number for claim in part["claims"] for number in claim["citations"])
        part["citations"] = [whole["citations"][number - 1] for number in numbers]
    return parts


def finish(state: State, context: Collaborators) -> tuple[Cited, dict[str, Any]]:
    done, columns = known(state), [task["question"] for task in state["tasks"]]
    if not (papers := rows(state)):
        return cited.uncited(""), {}
    findings.require_some_success(list(done.values()))
    absent = Finding(question="", paper_id="", state=REMOVED, cited=cited.uncited(""), error="")
    grid = [[done.get((paper["paper_id"], column), absent).copy() for column in columns] for paper in papers]
    filled = [cell for row in grid for cell in row if cell["state"] == FOUND]
    for cell, numbered in zip(filled, _lines(cited.join([cell["cited"] for cell in filled], "\n")), strict=True):
        cell["cited"] = numbered

    words = phrases.for_question(state["question"])
    parts: list[Cited | str] = [
        f"| {' | '.join(map(escape, [words['paper'], *columns]))} |\n|{' --- |' * (len(columns) + 1)}"
    ]
    for paper, row in zip(papers, grid, strict=True):
        parts.append(f"\n| {escape(paper['title'])} |")
        for cell in row:
            parts += [" ", cell["cited"] if cell["state"] == FOUND else f"*{words[cell['state']]}*", " |"]
    stored = [{**paper, "cells": list(map(_stored, row))} for paper, row in zip(papers, grid, strict=True)]
    return cited.join(parts, ""), {"columns": columns, "rows": stored}


def _stored(cell: Finding) -> dict[str, Any]:
    return {
        "state": cell["state"],
        "error": cell["error"],
        "text": cell["cited"]["answer"],
        "claims": cell["cited"]["claims"],
    }

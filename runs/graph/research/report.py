"""A report: a section for each task, then what holds across them."""

from itertools import zip_longest
from typing import Any

from runs.checks.markers import escape
from runs.graph import checking, cited, writing
from runs.graph.cited import Cited
from runs.graph.context import Collaborators, Sentence
from runs.graph.research import findings, phrases, prompts
from runs.graph.research.state import FAILED, FOUND, Finding, State

QUOTES_PER_SECTION = 5
MOST_PAPERS_READ_SINGLY = 50


def branches(state: State) -> list[dict[str, Any]]:
    # One search favours a few papers. When the member chose the papers, each of them gets its say.
    singly = bool(state.get("filters")) and 1 < state["paper_count"] <= MOST_PAPERS_READ_SINGLY
    shared = {
        "filters": state.get("filters") or {},
        "paper_ids": [each["paper_id"] for each in state["papers"] if singly],
    }
    return [{"index": index, "question": task["question"], **shared} for index, task in enumerate(state["tasks"])]


def work(branch: dict[str, Any], context: Collaborators) -> list[Finding]:
    question = branch["question"]
    context.trace("task", index=branch["index"], query=question, state="running")
    finding = findings.attempt(context, lambda: _section(context, branch), question)
    context.trace("task", index=branch["index"], query=question, state=finding["state"])
    return [finding]


def _section(context: Collaborators, branch: dict[str, Any]) -> Cited | None:
    question = branch["question"]
    found = context.library.find(question, branch["filters"], QUOTES_PER_SECTION)
    by_paper = context.library.per_paper(question, branch["paper_ids"], 2 if context.chat else 1)
    quotes = cited.distinct([*found.sentences, *(each for sentences in by_paper.values() for each in sentences)])
    if not quotes:
        return None
    if context.chat is None:
        return cited.quote(quotes)
    written = _written(context, question, [*quotes, *found.context], prompts.SECTION)
    if written and not checking.has_support(written):
        written = cited.join([cited.quote(quotes[:QUOTES_PER_SECTION]), written])
    return written


def _written(context: Collaborators, question: str, evidence: list[Sentence], instructions: str) -> Cited | None:
    written = writing.write(context, question, evidence, instructions)
    return written and checking.check(context, written, evidence)


def finish(state: State, context: Collaborators) -> tuple[Cited, dict[str, Any]]:
    by_question = {finding["question"]: finding for finding in state["findings"]}
    sections = [by_question[task["question"]] for task in state["tasks"]]
    findings.require_some_success(sections)
    if all(section["state"] not in (FOUND, FAILED) for section in sections):
        return cited.uncited(""), {}
    context.trace("report")
    words = phrases.for_question(state["question"])
    summary, disagreements = _across(context, state["question"], sections, words)
    parts: list[Cited | str] = [f"## {words['summary']}", summary]
    for section in sections:
        parts += [f"## {escape(section['question'])}", _text(section, words, "no_answer", "task_failed")]
    parts += [f"## {words['disagreements']}", disagreements, f"## {words['gaps']}", _gaps(state, sections, words)]
    report = cited.join(parts)
    failed = [{"question": each["question"], "error": each["error"]} for each in sections if each["state"] == FAILED]
    extra = {"failed": failed, "references_start": len(report["answer"])}
    report["answer"] += f"\n\n## {words['references']}\n\n{_references(report['citations'])}"
    return report, extra


def _text(finding: Finding, words: dict[str, str], if_empty: str, if_failed: str) -> Cited | str:
    return finding["cited"] if finding["state"] == FOUND else f"*{words[if_failed if finding['error'] else if_empty]}*"


def _across(
    context: Collaborators, question: str, sections: list[Finding], words: dict[str, str]
) -> tuple[Cited | str, Cited | str]:
    """The summary and the disagreements, from the papers' own sentences and never from the sections' prose."""
    in_turn = zip_longest(*(section["cited"]["citations"] for section in sections))
    evidence = cited.distinct(sentence for turn in in_turn for sentence in turn if sentence)
    if not evidence:
        return f"*{words['no_answer']}*", f"*{words['no_disagreement']}*"
    if context.chat is None:
        leading = cited.distinct(each for section in sections for each in section["cited"]["citations"][:1])
        return cited.quote(leading), f"*{words['not_compared']}*"
    summary = findings.attempt(context, lambda: _written(context, question, evidence, prompts.SUMMARY), question)
    compared = findings.attempt(context, lambda: _written(context, question, evidence, prompts.DISAGREEMENTS), question)
    return _text(summary, words, "part_failed", "part_failed"), _text(compared, words, "no_disagreement", "part_failed")


def _gaps(state: State, sections: list[Finding], words: dict[str, str]) -> str:
    lines = [
        f"- **{escape(section['question'])}** {words['task_failed' if section['error'] else 'no_answer']}"
        for section in sections
        if section["state"] != FOUND
    ]
    chosen = branches(state)[0]["paper_ids"]
    heard = {sentence["paper_id"] for section in sections for sentence in section["cited"]["citations"]}
    silent = [
        escape(each["title"])
        for each in state["papers"]
        if each["paper_id"] in chosen and each["paper_id"] not in heard
    ]
    if silent:
        lines.append(f"- {words['silent_papers']}: {'; '.join(silent)}")
    return "\n".join(lines) or f"*{words['no_gaps']}*"


def _references(citations: list[Sentence]) -> str:
    lines: dict[str, str] = {}
    for citation in citations:
        line = lines.get(citation["paper_id"], f"- {escape(citation['title'])} ")
        lines[citation["paper_id"]] = f"{line}[{citation['number']}]"
    return "\n".join(lines.values())

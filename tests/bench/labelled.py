"""The public test collections, as Markdown papers and labelled questions."""

import json
import math
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property

from tests.support import CORPUS


@dataclass
class Text:
    key: str
    title: str
    blocks: list[str]  # paragraphs, and headings that start with "## "

    @property
    def markdown(self):
        return "\n\n".join([f"# {self.title}"] * bool(self.title) + self.blocks)

    @cached_property
    def letters(self):
        return _letters(self.markdown)

    def overlaps(self, found, labelled):
        """Whether half of the shorter of two quotations from this paper lies within the other."""
        found, labelled = _letters(found), _letters(labelled)
        needed = max(min(len(found), len(labelled)) / 2, 1)
        return any(
            min(one + len(found), other + len(labelled)) - max(one, other) >= needed
            for one in self._starts(found)
            for other in self._starts(labelled)
        )

    def _starts(self, letters):
        return [match.start() for match in re.finditer(re.escape(letters[:150]), self.letters)] if letters else []


@dataclass
class Question:
    text: str
    papers: set[str]
    evidence: list[str] = field(default_factory=list)
    held_out: bool = True  # False for those that the ranking was tuned on


def _letters(text):
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def _lines(path):
    with (CORPUS / path).open(encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def beir_papers(name):
    return [Text(row["_id"], row["title"], [row["text"]]) for row in _lines(f"retrieval/{name}/corpus.jsonl")]


def beir_questions(name, split=""):
    relevant = defaultdict(set)
    for line in (CORPUS / f"retrieval/{name}/qrels{split}.tsv").read_text().splitlines()[1:]:
        question, paper, _grade = line.split("\t")
        relevant[question].add(paper)
    rows = _lines(f"retrieval/{name}/queries{split}.jsonl")
    if name == "scifact":
        return [Question(row["text"], relevant[row["_id"]], held_out=not split) for row in rows]
    held_out = {paper.key for paper in beir_papers(name)[1::2]}
    return [
        Question(row["text"], relevant[row["_id"]], row["metadata"]["answers"], relevant[row["_id"]] <= held_out)
        for row in rows
    ]


def qasper():
    papers, questions = [], []
    for number, (key, row) in enumerate(json.loads((CORPUS / "qa/qasper-test-100.json").read_bytes()).items()):
        blocks = ["## Abstract", row["abstract"]]
        for section in row["full_text"]:
            blocks += [f"## {section['section_name'] or ''}", *filter(None, map(str.strip, section["paragraphs"]))]
        papers.append(Text(key, row["title"], blocks))
        for asked in row["qas"]:
            spans = [span for each in asked["answers"] for span in each["answer"]["highlighted_evidence"]]
            if spans := [span for span in spans if not span.startswith("FLOAT SELECTED")]:
                questions.append(Question(asked["question"], {key}, spans, held_out=number % 2 == 1))
    return papers, questions


def evidence_inference():
    papers = []
    for row in _lines("qa/evidence-inference/papers.jsonl"):
        title, *lines = filter(None, map(str.strip, row["text"].removeprefix("TITLE:").splitlines()))
        blocks = [re.sub(r"^(?:BODY\.|(?=ABSTRACT))(.*):$", r"## \1", line) for line in lines]
        papers.append(Text(row["doc_id"], title, blocks))
    held_out = {paper.key for paper in papers[1::2]}
    questions = [
        Question(
            row["question"], {row["doc_id"]}, [span["text"] for span in row["evidence"]], row["doc_id"] in held_out
        )
        for row in _lines("qa/evidence-inference/questions.jsonl")
    ]
    return papers, questions


def ndcg(ranked, relevant, depth=10):
    """A paper counts once, at its best passage."""
    papers = list(dict.fromkeys(ranked))[:depth]
    gain = sum(1 / math.log2(rank + 2) for rank, paper in enumerate(papers) if paper in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(len(relevant), depth)))

"""What kind of question is this, and does it lean on the one before?"""

import re
from collections.abc import Sequence
from typing import Any

from sources.search.language import normalise
from sources.search.terms import terms

SEARCH, SUMMARY, WHICH_PAPERS = "search", "summary", "which_papers"

_PAPER = r"(?:papers?|articles?|stud(?:y|ies)|documents?|trials?|reports?|preprints?|pdfs?|manuscripts?|publications?)"
_PAPER_ZH = r"(?:论文|文章|文献|研究|文档)"
_SUMMARISE = re.compile(
    r"\b(?:summari[sz]e|sum up|(?:summary|overview|gist|synopsis)(?: of)?|tl;?dr)\b"
    r"|\b(?:main|key) (?:points?|findings?|ideas?|results?|contributions?|takeaways?|conclusions?)(?: of| in| from)?\b"
    r"|\Awhat(?:'s| is| are)\b(?=.* about\W*\Z)|(?<= )about\W*\Z"
    r"|总结|概括|概述|摘要|归纳|主要(?:内容|发现|结论|贡献)|讲了?什么",
    re.I,
)
# What may be left of a request for a summary, besides the name of a paper.
_SUMMARY_FILLER = re.compile(
    rf"\b(?:in (?:\w+ ){{1,2}}(?:sentences?|words|paragraphs?|bullets?|points|english|chinese|terms|language)"
    rf"|{_PAPER}|please|give|write|provide|short|brief(?:ly)?|quick|selected|each|both|all|those|one|for me|us)\b"
    rf"|{_PAPER_ZH}|[这那该本此每][篇项个些]?|请|帮我|给我|一下|简要|简单|用中文|是什么|有哪些|的|它",
    re.I,
)
_WHICH_PAPERS = re.compile(
    rf"\A\W*(?:(?:in )?(?:which|what|how many(?=.{{0,12}} papers)|list|find|show me|(?:do|does|are there) any)\b"
    rf"(?: (?:of|all|the|these|those|my|our|other))* (?:papers|articles|studies|trials|publications)\b(?! were)"
    rf"(?: that| which)?|(?:有)?哪(?:些|几篇|几项){_PAPER_ZH})",
    re.I,
)
_ELLIPSIS = re.compile(
    r"\A\W*(?:and|but|also|so|(?:what|how) about|what if|what else|anything else|tell me more|more on)\b"
    r"|\A\W*(?:那么?|还有)|呢\W*\Z",
    re.I,
)
_POINTS_BACK = re.compile(
    rf"\b(?:[Ii]ts?|[Tt]he(?:y|m|ir|se)|[Tt]h(?:is|ose)|[Hh]e|[Ss]he|that (?:one|{_PAPER})|that\W*\Z|there\W*\Z"
    rf"|the (?:same|former|latter|authors|{_PAPER}(?! (?:of|on|by|that)\b)))\b"
    r"|它|他们|(?<![尤极与])其(?![他中实])|该|这|上述|此"
)
_QUOTED_TITLE = re.compile(r"[\"“《](.+?)[\"”》]")


def kind(question: str) -> str:
    """A summary is only a candidate: `papers_to_summarise` tells a paper's name from a topic."""
    text = normalise(question)
    if _WHICH_PAPERS.search(text):
        return WHICH_PAPERS
    return SUMMARY if _SUMMARISE.search(text) else SEARCH


def topic(question: str) -> str:
    """What is put to each paper: of "Which papers use X?", the part after "papers"."""
    return _WHICH_PAPERS.sub("", normalise(question)).strip() or question


def names_no_paper(question: str) -> bool:
    return not _named_terms(question)


def is_plural(question: str) -> bool:
    return bool(re.search(r"\b(?:papers|articles|studies|trials|documents|them)\b|[这那]些|每|所有", question, re.I))


def papers_named(question: str, papers: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The papers whose titles hold all else that a request for a summary says."""
    quoted = _QUOTED_TITLE.search(question)
    wanted = set(terms(quoted[1])) if quoted else _named_terms(question)
    found = [paper for paper in papers if wanted <= set(terms(paper["title"]))]
    is_about_a_paper = quoted or re.search(rf"\b{_PAPER}\b|{_PAPER_ZH}", normalise(question), re.I)
    # "Summarise diabetes" is a topic, though a title holds the word.
    return [paper for paper in found if is_about_a_paper or 2 * len(wanted) >= len(set(terms(paper["title"])))]


def continues(question: str) -> bool:
    """As "And in children?" does: the same question about something else."""
    return bool(_ELLIPSIS.search(normalise(question))) or not terms(question)


def points_back(question: str) -> bool:
    """As "How many did they enrol?" does: another question about the same thing."""
    return bool(_POINTS_BACK.search(normalise(question)))


def earlier_question(history: Sequence[dict[str, Any]]) -> str:
    """The latest one that stood alone."""
    questions = [turn["question"] for turn in history]
    return next((each for each in reversed(questions) if not (continues(each) or points_back(each))), questions[-1])


def _named_terms(question: str) -> set[str]:
    return set(terms(_SUMMARY_FILLER.sub(" ", _SUMMARISE.sub(" ", normalise(question)))))

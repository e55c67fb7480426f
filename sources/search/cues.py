"""What a question asks for, beyond its subject, and how a paper signals that it is giving it.

A paper's methods name the same things as its results, and no paper words its sample as "the sample size was",
so matching the question's words is not enough.
"""

import re
from dataclasses import dataclass
from functools import partial

_pattern = partial(re.compile, flags=re.IGNORECASE)


@dataclass(frozen=True)
class Aspect:
    asked: re.Pattern[str]
    section: re.Pattern[str]
    signs: tuple[re.Pattern[str], ...]

    def fits_section(self, section: str) -> bool:
        return bool(self.section.search(section))

    def shown_in(self, text: str) -> float:
        """The share of the signs that the text has."""
        text = text.lower()  # much faster than patterns that ignore case
        return sum(bool(sign.search(text)) for sign in self.signs) / len(self.signs)


_PEOPLE = "participants|patients|subjects|people|respondents|adults|children|students|women|men|individuals|animals"

SAMPLE = Aspect(
    asked=_pattern(rf"sample sizes?|(?:how many|number of) (?:{_PEOPLE})(?= (?:were|took|did)|\W*$)|样本量"),
    section=_pattern("abstract|method|participant|sample|data|摘要|方法|对象"),
    signs=(re.compile(rf"\bn ?= ?\d|total of \d|(?:\d|teen|ty|ty-\w+) (?:[\w-]+ ){{0,2}}(?:{_PEOPLE})\b|\d ?[例名]"),),
)
LIMITATIONS = Aspect(
    asked=_pattern(r"limitations?|weakness(?:es)?|shortcomings?|caveats?|future (?:work|research)|局限性?|不足"),
    section=_pattern("limitation|discussion|conclu|future|讨论|结论|总结"),
    signs=(re.compile(r"limitation|caveat|drawback|\bfuture\b|further (?:work|research|stud)|局限|不足|未来"),),
)
MAIN_POINT = Aspect(
    asked=_pattern(
        r"(?:main|key|principal|major) (?:result|finding|conclusion|contribution)s?|\bconclude\b|主要(?:结论|发现|贡献)"
    ),
    section=_pattern("abstract|conclu|summary|摘要|结论|总结"),
    signs=(
        re.compile(
            r"\b(?:we|results|findings|study|paper|work) (?:\w+ )?"
            r"(?:show|f(?:i|ou)nd|present|propos|demonstrat|conclud|suggest|indicat|introduc)|表明|本文"
        ),
    ),
)
FINDINGS = Aspect(
    asked=_pattern(
        r"\b(?:results?|findings?|f(?:i|ou)nd|outcomes?|effects?|effective(?:ness)?|efficacy|affect(?:s|ed)?|impact"
        r"|differ(?:s|ed|ences?)?|compared? (?:with|to)|versus|vs|significant(?:ly)?|associat(?:ed|ion)|correlat\w+"
        r"|improve\w*|increase[sd]?|decrease[sd]?|reduce[sd]?|outperform\w*|achieve[sd]?|better|worse|higher|lower"
        r"|los[et]|gain(?:ed)?)\b|^(?:did|does|do)\b.*\b(?:work|help)\W*$|结果|效果|疗效|差异|影响|发现|提高|提升|降低|优于"
    ),
    section=_pattern("result|finding|结果"),
    signs=(
        re.compile(r"\bp(?:[- ]values?)? ?[<>=≤≥]|\bci\b|±|\d ?%|\bvs\b|\bversus\b"),
        re.compile(
            r"\b(?:significant|differ(?:ed|ence)|similar|comparable|higher|lower|greater|better|worse|fewer|than\b"
            r"|increased|decreased|reduced|improved|outperform)|显著|高于|低于|优于"
        ),
    ),
)
_ABOUT_METHOD = _pattern(
    r"\b(?:how (?:\w+ ){1,6}(?:measured?|assess(?:ed)?|defined?|calculated?|computed?|evaluated?|collect(?:ed)?)"
    r"|(?:is|are|was|were) used|they use)\b|如何|方法"
)
ABOUT_AUTHORS = _pattern(r"\b(?:who|authors?|affiliat\w+|universit\w+|institut\w+|published)\b|作者|单位")
_ABOUT_OWN_WORK = _pattern(r"\b(?:they|their|authors?|paper|this work|used?|proposed)\b")
_OWN_WORK = _pattern(r"\b(?:we|our)\b")
_COMPARES = _pattern(r"\b(?:difference|compared?|versus|vs)\b")

# "Could you tell me ...", "What do my papers say about ...": no paper holds these words, so they only mislead.
_OPENING = _pattern(
    r"^(?:please |(?:can|could|would) you |(?:tell|show) me (?:about )?"
    r"|I(?:'d| would)? (?:like|want) to know (?:about )?)+|^请问[,，]?"
)
_ABOUT_THE_PAPERS = _pattern(
    r"(?:^|(?<=[,.;:?] ))[^,.;:?]{0,150}\b(?:papers?|studies|articles|literature|library|documents?) "
    r"(?:says?|tells? (?:me|us)) (?:\w+thing )?(?:about|on|regarding) "
)


def without_framing(question: str) -> str:
    return _OPENING.sub("", _ABOUT_THE_PAPERS.sub("", question, count=1)).strip() or question


def in_authors_voice(question: str) -> str:
    """A reader asks what "they" did, and the paper says what "we" did."""
    return re.sub(r"\btheir\b", "our", re.sub(r"\b(?:they|the authors)\b", "we", question))


def tells_own_work(question: str, sentence: str) -> bool:
    """Whether the question is about what the authors did, and the sentence is too, and not about earlier work."""
    return bool(_ABOUT_OWN_WORK.search(question) and _OWN_WORK.search(sentence))


def aspect_of(question: str) -> Aspect | None:
    if not _COMPARES.search(question):
        for aspect in (SAMPLE, LIMITATIONS, MAIN_POINT):
            if aspect.asked.search(question):
                return aspect
    return FINDINGS if FINDINGS.asked.search(question) and not _ABOUT_METHOD.search(question) else None

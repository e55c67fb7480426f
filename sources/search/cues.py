"""Whether a question asks what a study found, and whether a text reports it.

A paper's methods and introduction name the same things as its results, so matching alone cannot tell them apart.
"""

import re

_ASKS_FOR_FINDINGS = re.compile(
    r"\b(?:results?|findings?|f(?:i|ou)nd|outcomes?|effects?|effective(?:ness)?|efficacy|affect(?:s|ed)?|impact"
    r"|differ(?:s|ed|ences?)?|compared? (?:with|to)|versus|vs|significant(?:ly)?|associat(?:ed|ion)|correlat\w+"
    r"|improve\w*|increase[sd]?|decrease[sd]?|reduce[sd]?|outperform\w*|achieve[sd]?|better|worse|higher|lower)\b"
    "|结果|效果|疗效|差异|影响|发现|提高|提升|降低|优于",
    re.IGNORECASE,
)
_ASKS_FOR_METHOD = re.compile(
    r"\b(?:how (?:\w+ ){1,6}(?:measured?|assess(?:ed)?|defined?|calculated?|computed?|evaluated?|collect(?:ed)?)"
    r"|(?:is|are|was|were) used|they use)\b|如何|方法",
    re.IGNORECASE,
)
_FINDINGS_SECTION = re.compile("result|finding|结果", re.IGNORECASE)
_STATISTIC = re.compile(r"\bp(?:[- ]values?)? ?[<>=≤≥]|\bCI\b|±|\d ?%|\bvs\b|\bversus\b", re.IGNORECASE)
_COMPARISON = re.compile(
    r"\b(?:significant|differ(?:ed|ence)|similar|comparable|higher|lower|greater|better|worse|fewer|than\b"
    r"|increased|decreased|reduced|improved|outperform)|显著|高于|低于|优于",
    re.IGNORECASE,
)


def asks_for_findings(question: str) -> bool:
    return bool(_ASKS_FOR_FINDINGS.search(question)) and not _ASKS_FOR_METHOD.search(question)


def is_findings_section(section: str) -> bool:
    return bool(_FINDINGS_SECTION.search(section))


def reports_findings(text: str) -> float:
    """From 0 to 1: half for a statistic, half for a comparison."""
    return (bool(_STATISTIC.search(text)) + bool(_COMPARISON.search(text))) / 2

"""The names that papers usually give their sections."""

import re

from sources.parsing import references

ABSTRACT = re.compile(r"\W*(?:a ?b ?s ?t ?r ?a ?c ?t|(?:内容)?[摘提] ?要)[\s.:：—–\]】-]*", re.IGNORECASE)
_USUAL = re.compile(
    r"(?:[\dIVX]+\.?|[一二三四五六七八九十]、)?"
    r"(?:introduction|background|summary|(?:(?:materials?|patients)and)?methods?(?:andmaterials)?"
    r"|relatedwork|results(?:anddiscussion)?|discussion|conclusions?|acknowledge?ments?|appendi(?:x|ces)\w?"
    r"|supplementary(?:materials?|information)|引言|前言|方法|结果|结论|結論|讨论|结语|致谢|附录\w?)[.:]?",
    re.IGNORECASE,
)


def is_main_section(text: str) -> bool:
    return len(text) < 60 and bool(_USUAL.fullmatch(text.replace(" ", "")))


def is_section_name(text: str) -> bool:
    """Whether a line alone is surely a heading, however it is set."""
    return is_main_section(text) or references.is_heading(text) or (len(text) < 30 and bool(ABSTRACT.fullmatch(text)))

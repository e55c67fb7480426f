"""Find section headings and their levels."""

import re

from sources.parsing import references
from sources.parsing.pdf.paragraphs import BULLET, NUMBERED, Run, wordiness
from sources.parsing.pdf.style import Style
from sources.parsing.sections import ABSTRACT, is_main_section, is_section_name

_APPENDIX = re.compile(r"appendi|supplement|supporting|附录|附錄|anhang", re.IGNORECASE)
_STATEMENT = re.compile(
    r"(?:Theorem|Lemma|Proof|Definition|Corollary|Proposition|Remark|Algorithm|Example|Claim)\b ?\d"
)


def is_named_heading(run: Run, style: Style) -> bool:
    """A heading that can be told without looking at its neighbours: by a usual name, or by number and type."""
    text, line = run.text, run.first
    if run.role != "body" or len(text) > 160 or len(run.lines) > 3:
        return False
    stands_out = style.is_bold(line) or style.is_large(line) or text.isupper()
    if is_section_name(text):
        return not text[0].islower() and (stands_out or text[-1] != ".") and line.size > style.size * 0.75
    number = NUMBERED.match(text)
    if not number or line.size < style.size * 0.78 or text[-1] in ",;，；。" or wordiness(text[number.end() :]) < 0.3:
        return False
    if stands_out:
        return line.size > style.size * 0.85 or text.isupper()
    lettered = line.uniform and line.font != style.font and text[0].isalpha() and "." in number[0]
    subsection = lettered or "." in (number["number"] or "")
    return (subsection or style.rough) and len(text) < 80 and not (run.is_closed or run.full or style.is_small(line))


def mark_headings(runs: list[Run], style: Style) -> None:
    in_references = False
    texts = [run for run in runs if run.role in ("body", "table", "caption")]
    for index, run in enumerate(texts):
        if run.role != "body" or len(run.text) > 160:
            continue
        following = texts[index + 1 : index + 4]
        if not is_named_heading(run, style) and not _leads_text(run, following, style):
            continue
        # An author's name in bold does not end a reference list.
        ends_list = _APPENDIX.match(run.text) or style.is_large(run.first) or is_named_heading(run, style)
        if in_references and not (ends_list or any(references.is_prose(other.text) for other in following)):
            continue
        in_references = references.is_heading(run.text)
        run.role = "heading"
    _set_levels([run for run in runs if run.role == "heading"])


def _leads_text(run: Run, following: list[Run], style: Style) -> bool:
    text, line = run.text, run.first
    if not following or len(run.lines) > 3 or text[-1] in ".,;。，；" or text[0].islower() or not text[0].isalnum():
        return False
    if line.size < style.size * 0.85 or wordiness(text) < 0.5 or _STATEMENT.match(text):
        return False
    after = following[0]
    if after.text[0].islower() and after.role == "body":
        return False
    if style.is_large(line) or style.is_bold(line):
        return any(other.is_prose for other in following[:2]) or bool(_APPENDIX.match(text))
    alone = len(run.lines) == 1 and not run.full and text[-1] not in ":：" and len(text) < 70 and line.uniform
    beneath = 0 < after.first.baseline - line.baseline < 3 * line.size and abs(after.first.x0 - line.x0) < 2 * line.size
    set_off = line.font != style.font or after.first.baseline - line.baseline > 1.3 * style.leading * line.size
    return alone and beneath and set_off and not BULLET.match(text) and len(after.lines) > 1 and after.is_prose


def _set_levels(headings: list[Run]) -> None:
    """Numbers give levels; otherwise whatever is set like "Introduction" or larger is a main heading."""
    usual = {run: None for run in headings if is_main_section(run.text) or references.is_heading(run.text)}
    model = max(list(usual) or headings, key=lambda run: run.first.size, default=None)
    numbered = False
    childless = True
    for run in headings:
        number = NUMBERED.match(run.text)
        line, main = run.first, (model or run).first
        if number and number["number"] and (number["number"][0].isdigit() or "." in number["number"]):
            run.level, numbered = number["number"].count(".") + 1, True
        elif (
            line.size > main.size * 1.03
            or (line.size > main.size * 0.97 and line.font == main.font)
            or references.is_heading(run.text)
            or _APPENDIX.match(run.text)
            or (numbered and run in usual)
        ):
            run.level = 1
        else:
            run.level = 5
        structured_abstract = run.level == 5 and run in usual and not references.is_heading(run.text)
        if childless and not (structured_abstract and "ntroduction" not in run.text):
            run.level = 1
        childless = references.is_heading(run.text) or bool(ABSTRACT.fullmatch(run.text))

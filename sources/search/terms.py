"""The words of a text, as keyword search sees them."""

import re

from tantivy import Filter, TextAnalyzerBuilder, Tokenizer

from sources.search.language import UNSPACED_RUN, normalise

# Words that frame a question and say nothing of its subject.
QUESTION_WORDS = (  # noqa: SIM905
    "what which who whom whose when where why how do does did were has have had been can could would should "
    "we our you your i me them its s from about any"
).split()

ANALYZER = (
    TextAnalyzerBuilder(Tokenizer.simple())
    .filter(Filter.remove_long(60))
    .filter(Filter.lowercase())
    .filter(Filter.ascii_fold())
    .filter(Filter.stopword("english"))
    .filter(Filter.custom_stopword(QUESTION_WORDS))
    .filter(Filter.stemmer("english"))
    .build()
)


def spaced(text: str) -> str:
    """Write Chinese out as single characters and overlapping pairs, so that a word is found inside a sentence."""
    return text if text.isascii() else UNSPACED_RUN.sub(_characters_and_pairs, normalise(text))


def terms(text: str) -> list[str]:
    return ANALYZER.analyze(spaced(text))


def _characters_and_pairs(match: re.Match[str]) -> str:
    run = match.group()
    return " ".join(["", *run, *(run[at : at + 2] for at in range(len(run) - 1)), ""])

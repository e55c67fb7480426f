"""Weighs several weak signs of whether a source bears out a claim that is put in other words."""

import math
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from runs.checks import lexicon
from runs.checks.units import UNITS
from runs.checks.words import Row, Word

# For (premise, hypothesis) pairs, a model's logits for contradiction, entailment and neither.
Infer = Callable[[Sequence[tuple[str, str]]], Sequence[Sequence[float]]]

MOST_PREMISE_SENTENCES = 3
CLOSELY = 0.7

_ATTRIBUTION = re.compile(
    r"\A(?:(?:According to|Based on) [^,]{1,80},"
    r"|(?:However|Additionally|In addition|Furthermore|Moreover|Overall|Specifically|For example|In contrast|Yes|No),"
    r"|(?:The|This|One|Another|A) (?:\w+ )?(?:paper|study|trial|authors|researchers|results|evidence)"
    r" (?:also )?\w+ that) "
)


class Signs(NamedTuple):
    coverage: float
    entailment: float  # the logarithm of its probability
    contradiction: float  # likewise
    opposed: float  # 1 if a negation or direction seems to differ
    unknown_name: float  # 1 if the claim has one


# A logistic regression on SciFact's training claims: `python -m tests.bench.checks --fit` prints these two.
WEIGHTS = Signs(coverage=3.52, entailment=0.5, contradiction=-0.52, opposed=-1.6, unknown_name=-0.55)
THRESHOLD = 1.25


# Sharing every word must not outweigh a model that is this sure, as it is when two roles are exchanged.
SURE_CONTRADICTION = math.log(0.85)


def is_borne_out(signs: Signs, weights: Signs = WEIGHTS, threshold: float = THRESHOLD) -> bool:
    if signs.contradiction > SURE_CONTRADICTION:
        return False
    return sum(weight * sign for weight, sign in zip(weights, signs, strict=True)) >= threshold


def coverage(claim: Row, sources: list[Row], surroundings: Row) -> float:
    """The share of the claim's content words that its sources have. One that only their surroundings have is a half."""
    wanted = _keys(claim)
    # Numbers and units have been compared already, in whatever form they are written.
    given = wanted & set().union(*map(_keys, sources), _keys([word for word in claim if _is_quantity(word)]))
    return (len(given) + len((wanted - given) & _keys(surroundings)) / 2) / len(wanted) if wanted else 1


def follows(claim: Row, source: Row) -> bool:
    """Whether most of the claim comes from this one sentence, or most of this sentence is in the claim."""
    return max(coverage(claim, [source], []), coverage(source, [claim], [])) >= CLOSELY


def inference(
    claim: str, row: Row, sources: Sequence[str], rows: list[Row], title: str, infer: Infer
) -> tuple[float, float]:
    """Log-probabilities of entailment and contradiction, by the closest sentence alone and by the closest few."""
    wanted = _keys(row)
    closest = sorted(range(len(sources)), key=lambda at: -len(wanted & _keys(rows[at])))[:MOST_PREMISE_SENTENCES]
    together = " ".join([f"{title.rstrip('.')}."] * bool(title) + [sources[at] for at in sorted(closest)])
    hypothesis = _ATTRIBUTION.sub("", _ATTRIBUTION.sub("", claim))
    pairs = [(premise, hypothesis) for premise in dict.fromkeys([sources[closest[0]], together])]
    results = [[logit - math.log(sum(map(math.exp, logits))) for logit in logits] for logits in infer(pairs)]
    return max(result[1] for result in results), sum(result[0] for result in results) / len(results)


def _is_quantity(word: Word) -> bool:
    return word.text[0].isdigit() or word.lower in lexicon.NUMBER_WORDS or word.text.removesuffix("s") in UNITS


def _keys(row: Row) -> set[str]:
    return {word.key for word in row if word.key}

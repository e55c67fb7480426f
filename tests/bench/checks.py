"""What the local checks catch, and how often they flag a sentence that is in fact supported."""

import argparse
import random
import re
from collections import Counter, defaultdict
from functools import cache

import numpy as np

from citedrag import encoders, environment, home
from citedrag.encoders import runtime
from runs.checks.claims import plain
from runs.checks.local import Comparison
from runs.checks.support import Signs, is_borne_out
from sources.parsing.sentences import split_sentences
from tests.bench import labelled

AUXILIARY = r"\b(?:is|are|was|were|has|have|had|can|could|will|would|should|may|might|does|do|did)\b"
PAIRS = (  # noqa: SIM905
    "increase/decrease increased/decreased increases/decreases increasing/decreasing higher/lower highest/lowest "
    "high/low more/less most/least greater/smaller larger/smaller better/worse best/worst improved/worsened "
    "improves/worsens improvement/deterioration reduced/raised reduces/raises reduction/rise positive/negative "
    "positively/negatively longer/shorter faster/slower above/below before/after stronger/weaker earlier/later "
    "outperforms/underperforms superior/inferior maximum/minimum gain/loss presence/absence older/younger "
    "增加/减少 提高/降低 上升/下降 最大/最小 最高/最低 之前/之后 成功/失败"
).split()
FLIPS = {one: other for pair in PAIRS for one, other in (pair.split("/"), pair.split("/")[::-1])}
FLIPPABLE = re.compile(rf"(?<![A-Za-z])(?:{'|'.join(sorted(FLIPS))})(?![A-Za-z])")


def replace_one(sentence, pattern, replacement, rng):
    if not (matches := list(re.finditer(pattern, sentence))):
        return None
    match = rng.choice(matches)
    return sentence[: match.start()] + replacement(match[0]) + sentence[match.end() :]


def change_number(sentence, rng):
    """One digit of one number, so that the change is often as small as it can be."""

    def changed(number):
        return replace_one(number, r"\d", lambda digit: rng.choice("123456789".replace(digit, "")), rng)

    return replace_one(sentence, r"(?<![A-Za-z\d.])\d+(?:\.\d+)?", changed, rng)


def negate(sentence, rng):
    return (
        replace_one(sentence, r"\b(?:not|no|never) |没有|不(?=[是能会])", lambda _: "", rng)
        or replace_one(sentence, AUXILIARY, lambda verb: f"{verb} not", rng)
        or replace_one(sentence, "是|可以", lambda verb: f"不{verb}", rng)
    )


def flip_direction(sentence, rng):
    return replace_one(sentence, FLIPPABLE, FLIPS.get, rng)


def real_sentences(papers, count, rng):
    """Each with the other sentences of its paper."""
    by_paper = [
        [
            each
            for block in paper.blocks
            for each in split_sentences(block)
            if 60 <= len(each.encode()) <= 400 and each[-1] in ".。"
        ]
        for paper in papers
    ]
    return rng.sample([(sentence, own) for own in by_paper for sentence in own], count)


def corruptions(papers, count, seed=1):
    """Whether each corruption was caught, by kind. Every sentence gets each kind that it has the words for."""
    rng = random.Random(seed)
    sample, caught = real_sentences(papers, count, rng), defaultdict(list)
    for sentence, own in sample:
        for corrupt in (change_number, negate, flip_direction):
            if claim := corrupt(sentence, rng):
                caught[corrupt.__name__].append(flags(claim, [sentence]))
        caught["wrong_source"].append(flags(sentence, [rng.choice([each for each, its in sample if its is not own])]))
        if neighbours := [each for each in own if each != sentence]:
            caught["wrong_source_in_the_same_paper"].append(flags(sentence, [rng.choice(neighbours)]))
    return caught


def corrupted_paraphrases(rows, seed=1):
    """The harder case: a supported claim in other words than its source, which passed until it was corrupted."""
    rng, caught = random.Random(seed), defaultdict(list)
    for claim, sources, title, is_supported in rows:
        if is_supported and not flags(claim, sources, title):
            for corrupt in (change_number, negate, flip_direction):
                if corrupted := corrupt(claim, rng):
                    caught[corrupt.__name__].append(flags(corrupted, sources, title))
    return caught


@cache
def model():
    models = environment.folder("CITEDRAG_MODELS", home.locate() / "models")
    encoders.ensure_model(models, encoders.ENGLISH_ENTAILMENT)
    return runtime.load(models, encoders.ENGLISH_ENTAILMENT)


def infer(pairs):
    return model().classify(pairs).tolist()


def flags(claim, sources, title=""):
    finding = Comparison(claim, sources, title).disagreement(infer)
    return finding and finding.reason


def scifact(part):
    """The source is the whole abstract: the annotators' rationales would give the label away."""
    rows = labelled._lines(f"support/scifact/{part}.jsonl")
    return [(row["claim"], split_sentences(row["passage"]), row["title"], row["label"] == "SUPPORT") for row in rows]


def expertqa(part):
    rows = [row for row in labelled._lines(f"support/expertqa/rand_{part}.jsonl") if row["passages"]]
    return [
        (
            plain(row["claim"]),
            [
                each
                for passage in row["passages"]
                for line in passage.splitlines()[1:]
                for each in split_sentences(line)
            ],
            "",
            row["label"] == "Complete",
        )
        for row in rows
    ]


def agreement(rows):
    """The reasons given, or None, for the supported claims and for the others."""
    reasons = {True: [], False: []}
    for claim, sources, title, is_supported in rows:
        reasons[is_supported].append(flags(claim, sources, title))
    return reasons[True], reasons[False]


def share(flagged):
    return sum(map(bool, flagged)) / len(flagged)


def balanced_accuracy(supported, others):
    return (1 - share(supported) + share(others)) / 2


def fit(rows, most_false_flags=0.15):
    """Logistic regression, then the threshold with the best balanced accuracy among those with few false flags."""
    comparisons = [Comparison(*row[:3]) for row in rows]
    signs = np.array([[*comparison.signs(infer), 1] for comparison in comparisons])
    weighed = np.array([not comparison.plain_disagreement() for comparison in comparisons])
    supported = np.array([row[3] for row in rows])
    x, y, weights = signs[weighed], supported[weighed], np.zeros(signs.shape[1])
    for _step in range(25):
        p = 1 / (1 + np.exp(-x @ weights))
        weights += np.linalg.solve((x.T * p * (1 - p)) @ x, x.T @ (y - p))
    weights = Signs(*weights[:-1].round(2).tolist())
    candidates = []
    for threshold in np.arange(-5, 5, 0.05):
        flagged = ~(weighed & [is_borne_out(Signs(*each[:-1]), weights, threshold) for each in signs])
        if share(flagged[supported]) <= most_false_flags:
            candidates.append((balanced_accuracy(flagged[supported], flagged[~supported]), threshold))
    return weights, round(max(candidates)[1], 2)


def english_papers(half):
    return (labelled.qasper()[0] + labelled.evidence_inference()[0])[half::2]


def report_corruptions(name, caught):
    everything = [each for flagged in caught.values() for each in flagged]
    print(f"{name}: {share(everything):.1%} of {len(everything)} caught")
    for kind, flagged in sorted(caught.items()):
        print(f"  {kind.replace('_', ' ')}: {share(flagged):.1%} of {len(flagged)}")


def report_agreement(name, rows):
    supported, others = agreement(rows)
    print(
        f"{name}: balanced accuracy {balanced_accuracy(supported, others):.3f}; flags {share(others):.1%} of "
        f"{len(others)} unsupported and {share(supported):.1%} of {len(supported)} supported claims"
    )
    print(f"  false flags: {dict(Counter(filter(None, supported)).most_common())}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sentences", type=int, default=500)
    parser.add_argument("--tuning", action="store_true", help="use the parts that the checks were tuned on")
    parser.add_argument("--fit", action="store_true", help="print the weights and threshold for runs/checks/support.py")
    options = parser.parse_args()
    if options.fit:
        print(*fit(scifact("train")))
        return
    half, scifact_part, expertqa_part = (0, "train", "val") if options.tuning else (1, "dev", "test")
    report_corruptions("English sentences", corruptions(english_papers(half), options.sentences))
    report_corruptions(
        "Chinese sentences", corruptions(labelled.beir_papers("cmrc2018-dev")[half::2], options.sentences)
    )
    report_corruptions("SciFact paraphrases", corrupted_paraphrases(scifact(scifact_part)))
    report_agreement(f"SciFact {scifact_part}", scifact(scifact_part))
    report_agreement(f"ExpertQA {expertqa_part}", expertqa(expertqa_part))


if __name__ == "__main__":
    main()

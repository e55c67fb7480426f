"""From evidence to cited text, by the chat model."""

from collections import Counter
from collections.abc import Sequence

from citedrag.providers.chat.types import MOST_EVIDENCE_TOKENS, Chat, ChatError, estimate_tokens
from runs.graph import prompts
from runs.graph.cited import Cited, distinct
from runs.graph.context import Collaborators, Sentence
from runs.graph.draft import Draft

# Each paper gets this many sentences in before any paper gets more.
FIRST_ROUND = 2


def write(
    context: Collaborators, question: str, evidence: Sequence[Sentence], instructions: str = "", stream: bool = False
) -> Cited | None:
    """Unchecked text, or None if the model finds no answer. `evidence` is best first, and is cut to fit."""
    assert context.chat
    room = min(MOST_EVIDENCE_TOKENS, _room(context.chat, question, instructions))
    shown = fit(evidence, room)
    try:
        return _write(context, question, shown, instructions, stream)
    except ChatError as error:
        if error.code != "model_context_exceeded":
            raise
    written = _write(context, question, fit(evidence, _cost(shown) // 3), instructions, stream)
    if written:
        written["notices"].append({"code": "evidence_reduced"})
    return written


def fit(evidence: Sequence[Sentence], room: int) -> list[Sentence]:
    """The sentences that fit in `room` tokens, paper by paper and in reading order."""
    candidates = distinct(evidence)
    seen: Counter[str] = Counter()
    rounds = []
    for sentence in candidates:
        rounds.append(min(seen[sentence["paper_id"]], FIRST_ROUND))
        seen[sentence["paper_id"]] += 1
    kept, places = [], set()
    for _round, sentence in sorted(zip(rounds, candidates, strict=True), key=lambda pair: pair[0]):
        place = prompts.place(sentence)
        cost = estimate_tokens(f"[100] {sentence['quote']}\n{'' if place in places else place}")
        if cost <= room:
            room -= cost
            kept.append(sentence)
            places.add(place)
    papers = list(seen)
    return sorted(kept, key=lambda each: (papers.index(each["paper_id"]), each["passage_id"], each["sentence"]))


def _write(
    context: Collaborators, question: str, shown: list[Sentence], instructions: str, stream: bool
) -> Cited | None:
    assert context.chat
    if not shown:
        raise ChatError("model_context_exceeded")
    draft = Draft(shown, context.emit if stream else None)
    reply = context.chat.write(prompts.WRITE, prompts.question_with_evidence(question, shown, instructions), draft)
    if not draft.finish():
        if reply.prompt_cut:  # the model may never have seen the answer, so its "not found" means nothing
            raise ChatError("model_context_exceeded")
        return None
    notices = [{"code": "prompt_cut"}] if reply.prompt_cut else []
    return Cited(answer=draft.text, citations=draft.numbering.citations, claims=[], notices=notices)


def _room(chat: Chat, question: str, instructions: str) -> int:
    frame = prompts.WRITE + prompts.question_with_evidence(question, [], instructions)
    return chat.prompt_tokens - estimate_tokens(frame)


def _cost(shown: Sequence[Sentence]) -> int:
    return estimate_tokens(prompts.evidence_block(shown))

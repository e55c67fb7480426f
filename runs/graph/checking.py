"""Gives each factual sentence its verdict: the local checks first, then one judgement by the chat model."""

from collections.abc import Iterator, Sequence
from typing import Any

from citedrag.providers.chat.types import Chat, ChatError, estimate_tokens
from runs.checks.claims import Statement, statements
from runs.checks.local import Comparison, Finding
from runs.graph import prompts
from runs.graph.cited import Cited, Claim
from runs.graph.context import Collaborators, Sentence

LONGEST_REASON = 300
REPLY_TOKENS_PER_CLAIM = 40


def check_locally(context: Collaborators, written: Cited, evidence: Sequence[Sentence] = ()) -> Cited:
    """`written` with its claims. `evidence` from a cited sentence's passage may say what its "it" refers to."""
    cited = {each["number"]: each for each in written["citations"]}
    return {
        **written,
        "claims": [_claim(context, each, cited, evidence) for each in statements(written["answer"])],
    }


def check(context: Collaborators, written: Cited, evidence: Sequence[Sentence] = ()) -> Cited:
    checked = check_locally(context, written, evidence)
    cited = {each["number"]: each for each in written["citations"]}
    passed = [claim for claim in checked["claims"] if claim["verdict"] == "supported"]
    if passed and context.chat and context.chat.judges:
        for batch in _batches(context.chat, passed, cited):
            _judge(context.chat, batch, cited)
    unjudged = any(claim["reason"] in ("local_only", "other_language") for claim in passed)
    notices = [{"code": "judge_failed" if context.chat and context.chat.judges else "judge_off"}] if unjudged else []
    return {**checked, "notices": [*written["notices"], *notices]}


def has_support(checked: Cited) -> bool:
    return any(claim["verdict"] == "supported" for claim in checked["claims"])


def _claim(
    context: Collaborators, statement: Statement, cited: dict[int, Sentence], evidence: Sequence[Sentence]
) -> Claim:
    context.check_stop()
    numbers = [number for number in statement.cited if number in cited]
    if statement.has_invented_marker or len(numbers) < len(statement.cited):
        verdict, finding = "uncited", Finding("invented_citation")
    elif not numbers:
        verdict, finding = "uncited", Finding("no_citation")
    else:
        comparison = _comparison(statement, [cited[number] for number in numbers], evidence)
        found = comparison.disagreement(None if statement.in_table else context.infer)
        passed = Finding("other_language" if comparison.is_across_languages else "local_only")
        verdict, finding = ("doubtful", found) if found else ("supported", passed)
    return Claim(
        text=statement.text,
        start=statement.start,
        end=statement.end,
        citations=numbers,
        verdict=verdict,
        reason=finding.reason,
        detail=finding.detail,
    )


def _comparison(statement: Statement, sources: list[Sentence], evidence: Sequence[Sentence]) -> Comparison:
    passages = {source["passage_id"] for source in sources}
    nearby = [each["quote"] for each in evidence if each["passage_id"] in passages]
    return Comparison(
        claim=statement.text,
        sources=[source["quote"] for source in sources],
        title=". ".join(dict.fromkeys(source["title"] for source in sources)),
        nearby=" ".join([*(source["section"] for source in sources), *nearby]),
    )


def _entry(number: int, claim: Claim, cited: dict[int, Sentence]) -> str:
    return prompts.claim_with_sources(number, claim["text"], [cited[each] for each in claim["citations"]])


def _batches(chat: Chat, claims: list[Claim], cited: dict[int, Sentence]) -> Iterator[list[Claim]]:
    """One, unless the claims and their sources overflow the model's context."""
    room = chat.prompt_tokens - estimate_tokens(prompts.JUDGE)
    batch: list[Claim] = []
    used = 0
    for claim in claims:
        cost = estimate_tokens(_entry(0, claim, cited)) + REPLY_TOKENS_PER_CLAIM
        if batch and used + cost > room:
            yield batch
            batch, used = [], 0
        batch.append(claim)
        used += cost
    yield batch


def _judge(chat: Chat, claims: list[Claim], cited: dict[int, Sentence]) -> None:
    """A claim for which no clear verdict comes back keeps its local one."""
    prompt = "\n\n".join(_entry(number, claim, cited) for number, claim in enumerate(claims, 1))
    try:
        verdicts = chat.json(prompts.JUDGE, prompt).get("verdicts")
    except ChatError:
        return
    waiting = {str(number): claim for number, claim in enumerate(claims, 1)}
    for verdict in verdicts if isinstance(verdicts, list) else ():
        if isinstance(verdict, dict) and (claim := waiting.get(str(verdict.get("claim")))):
            _apply(verdict, claim)


def _apply(verdict: dict[str, Any], claim: Claim) -> None:
    supported = str(verdict.get("supported")).lower()
    if supported in ("false", "no"):
        claim["verdict"], claim["reason"] = "doubtful", "judged_unsupported"
        claim["detail"] = str(verdict.get("why") or "")[:LONGEST_REASON]
    elif supported in ("true", "yes") and claim["verdict"] == "supported":
        claim["reason"] = "judged"

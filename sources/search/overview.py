"""The sentences from which to summarise a paper."""

import re
from itertools import chain, zip_longest

from sources.models import Document, Paper
from sources.search import hits
from sources.search.hits import Quote
from sources.search.models import Passage

_ABSTRACT = re.compile(r"\W*(?:abstract|summary|摘要)", re.IGNORECASE)
# In order of preference.
_ENDINGS = [
    re.compile("conclu|[结結][论論语語]|[总總][结結]", re.I),
    re.compile("discussion|summary|[讨討][论論]", re.I),
]
_ASIDE = re.compile("acknowledg|funding|competing|conflict|contribution|availability|致谢", re.IGNORECASE)
SENTENCES_PER_SECTION = 4


def overview(paper: Paper, limit: int = 60) -> list[Quote]:
    """In reading order, each with a `role`: the abstract, the conclusion, or the opening of another section."""
    documents = paper.documents.filter(status=Document.Status.READY)
    main = documents.order_by("is_note", "-passage_count").first()
    passages = Passage.objects.filter(document=main).order_by("position").only("section", "kind")
    prose = [each for each in passages if each.kind in ("body", "abstract") and not _ASIDE.search(each.section)]
    abstract = [each for each in prose[:12] if each.kind == "abstract" or _ABSTRACT.match(each.section)][:5]
    body = [each for each in prose if each not in abstract] or ([] if abstract else list(passages))
    conclusion = _conclusion(body)
    openings = _openings([each for each in body if each not in conclusion], max(limit // SENTENCES_PER_SECTION, 1))

    roles = {"abstract": abstract, "conclusion": conclusion, "section": openings}
    role_of = {each.pk: role for role, members in roles.items() for each in members}
    quotes = hits.quotes(hits.load(paper.workspace, dict.fromkeys(role_of, 0.0)))
    whole = [quote for passage in quotes if role_of[passage] != "section" for quote in quotes[passage]]
    in_turn = zip_longest(*(quotes[passage] for passage in quotes if role_of[passage] == "section"))
    chosen = [*whole, *filter(None, chain.from_iterable(in_turn))][:limit]
    chosen.sort(key=lambda quote: (quote["passage_id"], quote["sentence"]))
    return [quote | {"role": role_of[quote["passage_id"]]} for quote in chosen]


def _conclusion(body: list[Passage]) -> list[Passage]:
    for ending in _ENDINGS:
        if matching := [each for each in body[len(body) // 3 :] if ending.search(each.section)]:
            return matching[:2]
    return []


def _openings(body: list[Passage], most: int) -> list[Passage]:
    """The first passage of each section or, where sections are few, any passages: spread evenly over the paper."""
    firsts = list({each.section: each for each in reversed(body)}.values())[::-1]
    pool = firsts if 2 * len(firsts) > most else body
    return [pool[index * len(pool) // most] for index in range(most)] if len(pool) > most else pool

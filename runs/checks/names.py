"""Names and symbols that a claim has and its sources do not."""

import re
from collections.abc import Callable

from runs.checks import lexicon, words
from runs.checks.words import Row, Word

# How many words beside a name must match before another name in its place counts as a swap.
SAME_PLACE = 2

# Drugs and chemicals have no capitals to give them away, only their endings.
_SUBSTANCE = re.compile(r"[a-z]{4,}(?:ine?|ide|ole?|one|[mnc][ai]b|il|[tr]an|ium|vir|[aei]m|[fx]en|cebo)")


def unknown(claim: Row, known: Row) -> list[int]:
    """Where they are in the claim."""
    is_known = _knows(known)
    return [at for at, word in enumerate(claim) if _is_name(claim, at) and not is_known(word)]


def swapped(claim: Row, sources: list[Row], known: Row) -> str | None:
    """An unknown name that stands just where a source has another."""
    is_known, own = _knows(known), {word.lower for word in claim}
    for looks_right in (_is_name, _is_substance):
        dropped = [
            (source, there)
            for source in sources
            for there, word in enumerate(source)
            if looks_right(source, there) and word.lower not in own
        ]
        for at, word in enumerate(claim):
            is_new = looks_right(claim, at) and not is_known(word)
            if is_new and any(words.shared_run(claim, at, *place) >= SAME_PLACE for place in dropped):
                return word.text
    return None


def _knows(known: Row) -> Callable[[Word], bool]:
    """An abbreviation is known if it is spelled out, and IL6 if IL-6 is."""
    letters = "".join(word.lower for word in known)
    initials = "".join(word.lower[0] for word in known if word.key)
    stems = {words.stem(word.lower) for word in known}

    def is_known(word: Word) -> bool:
        bare = word.text.removesuffix("s").lower()
        is_a_part = re.search(re.escape(bare) + r"(?!\d)" * bare[-1].isdigit(), letters)
        return words.stem(word.lower) in stems or bool(is_a_part) or bare in initials

    return is_known


def _is_name(row: Row, at: int) -> bool:
    text = row[at].text
    is_symbol = sum(map(str.isupper, text)) >= 2 or (text[0].isalpha() and any(map(str.isdigit, text)))
    return is_symbol or (at > 0 and text.istitle() and len(text) > 2 and bool(row[at].key))


def _is_substance(row: Row, at: int) -> bool:
    return bool(row[at].key and _SUBSTANCE.fullmatch(row[at].lower)) and row[at].lower not in lexicon.NOT_SUBSTANCES

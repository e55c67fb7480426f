from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from citedrag.errors import Refusal


@dataclass(frozen=True)
class Finding:
    status: Literal["ok", "warning", "failed"]
    message: str
    mend: str = ""


def ok(message: str) -> Finding:
    return Finding("ok", message)


def warning(message: str, mend: str) -> Finding:
    return Finding("warning", message, mend)


def failed(message: str, mend: str = "") -> Finding:
    return Finding("failed", message, mend)


def attempt(check: Callable[[], Iterable[Finding]]) -> Iterator[Finding]:
    """A check that breaks is itself a finding, and the others still run."""
    try:
        yield from check()
    except Refusal as refusal:
        yield failed(refusal.message)
    except Exception as error:
        yield failed(f"The check itself failed: {type(error).__name__}: {error}", "Mend any failure above first.")

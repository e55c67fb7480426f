"""Slows down guessing. One address locks an account only for itself, so a stranger cannot easily shut a member out."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from ipaddress import IPv6Address

from django.db.models.functions import Now
from django.http import HttpRequest
from django.utils.translation import gettext as _

from citedrag.errors import Refusal
from citedrag.workspaces.models import Attempt

WINDOW_MINUTES = 15
PER_ACCOUNT_AND_ADDRESS, PER_ADDRESS, PER_ACCOUNT = 10, 60, 100
LINKS_PER_RECIPIENT, LINKS_PER_ADDRESS = 3, 20


def _address(request: HttpRequest) -> str:
    """One IPv6 client has a whole /64 to choose from."""
    address = request.META.get("REMOTE_ADDR", "")
    try:
        parsed = IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or parsed.packed[:8].hex())


def _count(limits: dict[tuple[str, ...], int]) -> list[Attempt]:
    """Note the try before counting, so that many at once cannot all slip under the limit."""
    Attempt.objects.filter(made_at__lt=Now() - timedelta(minutes=WINDOW_MINUTES)).delete()
    keys = {hashlib.sha256(ascii(name).encode()).hexdigest(): most for name, most in limits.items()}
    noted = Attempt.objects.bulk_create(Attempt(key=key) for key in keys)
    if any(Attempt.objects.filter(key=key).count() > most for key, most in keys.items()):
        _forget(noted)
        message = _("Too many tries. Wait %(minutes)d minutes, then try again.") % {"minutes": WINDOW_MINUTES}
        raise Refusal("too_many_attempts", message, 429, WINDOW_MINUTES * 60)
    return noted


def _forget(attempts: list[Attempt]) -> None:
    Attempt.objects.filter(pk__in=[each.pk for each in attempts]).delete()


@contextmanager
def signing_in(request: HttpRequest, username: str) -> Iterator[None]:
    """The try counts unless the block ends without an error."""
    address, account = _address(request), username.casefold()
    limits: dict[tuple[str, ...], int] = {
        ("sign in", account, address): PER_ACCOUNT_AND_ADDRESS,
        ("sign in from", address): PER_ADDRESS,
        ("sign in as", account): PER_ACCOUNT,
    }
    noted = _count(limits)
    yield
    _forget(noted)


def asking_for_a_link(request: HttpRequest, recipient: str) -> None:
    address = _address(request)
    _count({("link to", recipient.casefold()): LINKS_PER_RECIPIENT, ("link from", address): LINKS_PER_ADDRESS})

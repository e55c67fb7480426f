"""Secrets at rest, and keeping them out of messages."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from citedrag.errors import Refusal


def _cipher() -> Fernet:
    key = salted_hmac("citedrag.crypto", "stored secrets", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


def encrypt(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode() if secret else ""


def decrypt(stored: str) -> str:
    try:
        return _cipher().decrypt(stored).decode() if stored else ""
    except InvalidToken:
        message = _("A stored key cannot be read, because the server's secret key has changed. Enter the key again.")
        raise Refusal("key_unreadable", message, 409) from None


def scrub(text: str, *secrets: str | None) -> str:
    for secret in filter(None, secrets):
        text = text.replace(secret, "[hidden]")
    return text

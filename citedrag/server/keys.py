"""Every host of an installation needs the same secret key. The database keeps a fingerprint to tell."""

from django.utils.crypto import salted_hmac

from citedrag.errors import Refusal
from citedrag.home import SECRET_KEY_FILE
from citedrag.server.models import Installation


def _fingerprint() -> dict[str, str]:
    return {"key_fingerprint": salted_hmac("citedrag.installation", "", algorithm="sha256").hexdigest()}


def matches() -> bool:
    """The first key to ask becomes the installation's."""
    installation, _ = Installation.objects.get_or_create(pk=1, defaults=_fingerprint())
    return installation.key_fingerprint == _fingerprint()["key_fingerprint"]


def adopt() -> None:
    Installation.objects.update_or_create(pk=1, defaults=_fingerprint())


def check() -> None:
    if not matches():
        raise Refusal(
            "wrong_secret_key",
            "This database was set up with another secret key; set CITEDRAG_SECRET_KEY to the first host's "
            f"(the file {SECRET_KEY_FILE} in its data folder), or, if that is lost, "
            "run `citedrag doctor --accept-key`.",
        )

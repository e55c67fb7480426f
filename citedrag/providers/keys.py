"""Hands a request's own API key to the worker, and to nothing else."""

from datetime import timedelta
from uuid import UUID

from django.db.models.functions import Now

from citedrag import crypto
from citedrag.providers.models import RunKey

LIFETIME = timedelta(minutes=15)


def stash(run_id: UUID, api_key: str) -> None:
    RunKey.objects.create(run_id=run_id, encrypted_key=crypto.encrypt(api_key), expires_at=Now() + LIFETIME)


def take(run_id: UUID) -> str | None:
    """Delete the run's key, and return it unless it has expired."""
    fresh = RunKey.objects.filter(run_id=run_id, expires_at__gt=Now()).first()
    discard(run_id)
    return crypto.decrypt(fresh.encrypted_key) if fresh else None


def discard(run_id: UUID) -> None:
    RunKey.objects.filter(run_id=run_id).delete()


def discard_expired() -> None:
    RunKey.objects.filter(expires_at__lte=Now()).delete()

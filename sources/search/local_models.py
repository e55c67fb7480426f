"""Get the models that a space needs onto this host. A search never waits for a download."""

import logging
import threading
import time

from django.conf import settings

from citedrag import encoders
from citedrag.errors import Refusal
from sources.search.language import ENGLISH
from sources.search.models import EmbeddingModel

logger = logging.getLogger(__name__)

RETRY_SECONDS = 300
_next_try: dict[str, float] = {}


def can_embed(model: EmbeddingModel) -> bool:
    return bool(model.base_url) or encoders.is_ready(settings.MODELS_DIR, model.name)


def fetch(model: EmbeddingModel, language: str = ENGLISH) -> None:
    for name in _missing(model, language):
        encoders.ensure_model(settings.MODELS_DIR, name)


def fetch_in_background(model: EmbeddingModel, language: str) -> None:
    """For a host that searches vectors which another host made, or whose models were deleted."""
    if _missing(model, language) and _next_try.get(model.name, 0) <= time.monotonic():
        _next_try[model.name] = time.monotonic() + RETRY_SECONDS
        threading.Thread(target=_fetch_or_log, args=(model, language), daemon=True).start()


def _fetch_or_log(model: EmbeddingModel, language: str) -> None:
    try:
        fetch(model, language)
    except Refusal as refusal:
        logger.warning("%s", refusal.message)


def _missing(model: EmbeddingModel, language: str) -> list[str]:
    names = [] if model.base_url else [model.name]
    if language != ENGLISH or (not model.pk and model.multilingual):
        names.append(encoders.MULTILINGUAL_RERANKER)
    return [name for name in names if not encoders.is_ready(settings.MODELS_DIR, name)]

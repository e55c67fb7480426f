"""Vectors from a local model or an OpenAI-compatible embeddings endpoint."""

import re
from collections.abc import Sequence

import numpy as np
from django.conf import settings
from django.utils.translation import gettext as _

from citedrag import crypto, encoders
from citedrag.encoders import runtime
from citedrag.errors import Refusal
from sources.search import local_models
from sources.search.language import ENGLISH, detect, normalise
from sources.search.models import EmbeddingModel

ENDPOINT_BATCH = 32
MAX_DIMENSIONS = 4000  # the most that pgvector can index
QUESTION_TIMEOUT, PASSAGES_TIMEOUT = 10, 120
TITLE_WEIGHT = 0.5

FILLER_WORDS = frozenset(
    "a an the of in on at to for from by with and or as is are was were be been being that this "  # noqa: SIM905
    "these those it its which we our their they has have had also such than then there can may".split()
)
_WORD = re.compile(r"[^\W_]+")
_LETTER_PAIR = re.compile(r"[^\W\d_]{2}")
UNRELATED = [
    "The committee postponed its vote on the harbour tax until the spring.",
    "Mitochondrial membranes lose their potential under oxidative stress.",
    "A sparse matrix is stored as three arrays of indices and values.",
    "Her second novel follows a family of shepherds across a century.",
]


def embed_question(model: EmbeddingModel, question: str) -> np.ndarray:
    return _embed(model, model.question_prefix, [question], QUESTION_TIMEOUT)[0]


def embed_passages(model: EmbeddingModel, passages: Sequence[tuple[str, str]]) -> np.ndarray:
    """One vector for each (title, text). A title is embedded once and mixed in, which costs next to nothing."""
    local_models.fetch(model)
    titles = [title for title in dict.fromkeys(title for title, _text in passages) if _informs(model, title)]
    embedded = _embed(model, model.passage_prefix, [*titles, *(text for _title, text in passages)], PASSAGES_TIMEOUT)
    by_title, vectors = dict(zip(titles, embedded, strict=False)), embedded[len(titles) :]
    for vector, (title, _text) in zip(vectors, passages, strict=True):
        vector += TITLE_WEIGHT * by_title.get(title, 0)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _informs(model: EmbeddingModel, title: str) -> bool:
    """A title such as "scan_0042", taken from a file's name, would only add noise."""
    return len(_LETTER_PAIR.findall(title)) >= 4 if detect(title) == ENGLISH else model.multilingual


def measure_baseline(model: EmbeddingModel) -> float:
    """The cosine of unrelated texts: near 0 for some models and 0.7 for others. It also tries the model out."""
    vectors = embed_passages(model, [("", text) for text in UNRELATED])
    cosines = (vectors @ vectors.T)[np.triu_indices(len(vectors), 1)]
    if np.abs(cosines).min() > 0.99:
        raise Refusal("model_unsupported", _("That model cannot tell texts apart. Choose one that embeds sentences."))
    return float(cosines.mean())


def _condense(text: str) -> str:
    """Without fillers, numbers and punctuation the English model is 60% faster, and keywords cover what it misses."""
    words = [word for word in _WORD.findall(text) if not word.isdigit() and word.lower() not in FILLER_WORDS]
    return " ".join(words) or text


def _embed(model: EmbeddingModel, prefix: str, texts: Sequence[str], timeout: float) -> np.ndarray:
    texts = [f"{prefix} {normalise(text)}".strip() for text in texts]
    if not model.pk and model.name == encoders.ENGLISH_EMBEDDER:
        texts = [_condense(text) for text in texts]
    if not model.base_url:
        return runtime.load(settings.MODELS_DIR, model.name).embed(texts)
    return _from_endpoint(model, texts, timeout)


def _from_endpoint(model: EmbeddingModel, texts: list[str], timeout: float) -> np.ndarray:
    import httpx2

    key = crypto.decrypt(model.encrypted_key)
    rows: list[list[float]] = []
    try:
        with httpx2.Client(headers={"Authorization": f"Bearer {key}"} if key else {}, timeout=timeout) as client:
            for start in range(0, len(texts), ENDPOINT_BATCH):
                batch = [text[: runtime.MAX_CHARACTERS] for text in texts[start : start + ENDPOINT_BATCH]]
                body = {"model": model.name, "input": batch, "encoding_format": "float"}
                reply = client.post(f"{model.base_url.rstrip('/')}/embeddings", json=body).raise_for_status()
                by_index = {item["index"]: item["embedding"] for item in reply.json()["data"]}
                rows += [by_index[index] for index in range(len(batch))]
        vectors = np.array(rows, dtype=np.float32)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        if not (np.isfinite(lengths).all() and lengths.all()):
            raise ValueError("not usable as vectors")
    except httpx2.HTTPStatusError as error:  # its body is left out, since it may echo the key
        raise _failure(model, _("it answered HTTP %d") % error.response.status_code) from None
    except (httpx2.HTTPError, httpx2.InvalidURL):
        raise _failure(model, _("it could not be reached in time")) from None
    except (KeyError, TypeError, ValueError):
        raise _failure(model, _("its reply holds no vectors in OpenAI's format")) from None
    if vectors.shape[1] > MAX_DIMENSIONS:
        raise _failure(model, _("its vectors have more than %d dimensions") % MAX_DIMENSIONS)
    return vectors / lengths


def _failure(model: EmbeddingModel, cause: str) -> Refusal:
    message = _("The embeddings endpoint %(url)s failed: %(cause)s. Check its address, key and model name.")
    return Refusal("embeddings_failed", message % {"url": model.base_url, "cause": cause}, status=503)


def check_dimensions(model: EmbeddingModel, expected: int, vector: np.ndarray) -> None:
    """An endpoint can start serving another model under the same name."""
    if expected not in (0, len(vector)):
        raise _failure(model, _("its vectors have changed size, so it must be added as a new model"))

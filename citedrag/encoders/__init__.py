"""Local sentence embedders and rerankers: downloaded once, converted to int8, run by ONNX Runtime."""

from citedrag.encoders.store import (
    ENGLISH_EMBEDDER,
    ENGLISH_ENTAILMENT,
    ENGLISH_RERANKER,
    MULTILINGUAL_EMBEDDER,
    MULTILINGUAL_RERANKER,
    ensure_model,
    ensure_models,
    is_ready,
)

__all__ = [
    "ENGLISH_EMBEDDER",
    "ENGLISH_ENTAILMENT",
    "ENGLISH_RERANKER",
    "MULTILINGUAL_EMBEDDER",
    "MULTILINGUAL_RERANKER",
    "ensure_model",
    "ensure_models",
    "is_ready",
]

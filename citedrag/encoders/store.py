"""The folder of converted models, and how a model gets there."""

import hashlib
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from citedrag.errors import Refusal

ENGLISH_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
ENGLISH_RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
ENGLISH_ENTAILMENT = "cross-encoder/nli-MiniLM2-L6-H768"
MULTILINGUAL_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"

SOURCE_FILES = ["config.json", "tokenizer.json", "model.safetensors", "1_Pooling/config.json"]

Progress = Callable[[str], None]


def model_folder(models_dir: Path, name: str) -> Path:
    return models_dir / f"{Path(name).name}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def is_ready(models_dir: Path, name: str) -> bool:
    return model_folder(models_dir, name).is_dir()


def ensure_models(models_dir: Path, progress: Progress | None = None) -> None:
    """Fetch what every installation needs. The multilingual models wait until there is Chinese to read."""
    for name in (ENGLISH_EMBEDDER, ENGLISH_RERANKER, ENGLISH_ENTAILMENT):
        ensure_model(models_dir, name, progress)


def ensure_model(models_dir: Path, name: str, progress: Progress | None = None) -> None:
    """Convert `name`, a Hugging Face repository or an absolute folder, unless that is done already."""
    target = model_folder(models_dir, name)
    if target.is_dir():
        return
    from citedrag.encoders.convert import convert

    try:
        models_dir.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"), _scratch(Path(f"{target}.partial")) as scratch:
            if target.is_dir():
                return
            if progress:
                progress(f"Fetching the model {name} (first use only)")
            source = Path(name) if Path(name).is_absolute() else _download(name, scratch, bool(progress))
            converted = scratch / "converted"
            convert(source, converted)
            converted.rename(target)  # the folder exists whole or not at all
    except OSError as error:
        raise Refusal(
            "model_unavailable",
            f"The model {name} could not be set up in {models_dir} ({error.strerror or error}): "
            "check the paths, the permissions and the free space, then try again.",
            status=503,
        ) from error


@contextmanager
def _scratch(folder: Path) -> Iterator[Path]:
    shutil.rmtree(folder, ignore_errors=True)  # what a killed process left
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder)


def _download(name: str, scratch: Path, show_bars: bool) -> Path:
    from huggingface_hub import constants, snapshot_download, utils

    constants.HF_HUB_DISABLE_TELEMETRY = True
    if not show_bars:
        utils.disable_progress_bars()
    folder = scratch / "download"
    try:
        snapshot_download(name, allow_patterns=SOURCE_FILES, local_dir=folder)
    except Exception as error:  # the hub client raises its own, httpx's and the system's errors
        raise Refusal(
            "model_unavailable",
            f"The model {name} could not be downloaded from {constants.ENDPOINT} ({type(error).__name__}): "
            "check the name and the connection, or set HF_ENDPOINT to a mirror, then try again.",
            status=503,
        ) from error
    return folder

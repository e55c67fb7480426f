"""Run a converted model."""

import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from tokenizers import Encoding, Tokenizer

from citedrag.encoders.store import model_folder

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the runtime is imported
os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")

WINDOW = 320
MAX_CHARACTERS = 20 * WINDOW  # spares tokenising text that the window cannot hold
THREADS = min(os.cpu_count() or 1, 4)

_loading = threading.Lock()


class Encoder:
    """Safe to share between threads. Each text runs on one core, which is faster than splitting it across them."""

    def __init__(self, folder: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        # The graph is fused already, and the optimiser's SkipLayerNormalization would add 40% to the time.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
        self._words = np.asarray(np.load(folder / "words.npy", mmap_mode="r"))
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(WINDOW)

    def embed(self, texts: Sequence[str]) -> np.ndarray:
        """One unit vector for each of one or more texts."""
        return np.stack(self._run_all([self._tokenizer.encode(text[:MAX_CHARACTERS]) for text in texts]))

    def judge(self, question: str, texts: Sequence[str]) -> list[float]:
        """A reranker's log-odds that each text answers the question."""
        return self.classify([(question, text) for text in texts])[:, 0].tolist()

    def classify(self, pairs: Sequence[tuple[str, str]]) -> np.ndarray:
        """A cross-encoder's logits: one row for each of one or more pairs."""
        encode = self._tokenizer.encode
        return np.stack(self._run_all([encode(one[:MAX_CHARACTERS], other[:MAX_CHARACTERS]) for one, other in pairs]))

    def _run_all(self, encodings: list[Encoding]) -> list[np.ndarray]:
        if len(encodings) == 1:
            return [self._run(encodings[0])]
        return list(_pool(os.getpid()).map(self._run, encodings))

    def _run(self, encoding: Encoding) -> np.ndarray:
        inputs = {
            "words": self._words[encoding.ids],
            "positions": np.arange(len(encoding), dtype=np.int64),
            "segments": np.array(encoding.type_ids, dtype=np.int64),
        }
        return self._session.run(None, inputs)[0][0]


def load(models_dir: Path, name: str) -> Encoder:
    """The process's one copy of a model that `ensure_model` has set up."""
    with _loading:
        return _load(model_folder(models_dir, name))


@cache
def _load(folder: Path) -> Encoder:
    return Encoder(folder)


@cache
def _pool(pid: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(THREADS, thread_name_prefix="encoder")

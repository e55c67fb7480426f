import json
import math

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers

from citedrag import encoders
from citedrag.encoders import runtime
from citedrag.errors import Refusal
from tests.support.loopback import Loopback

WORDS = ["bees", "dance", "ice", "melts", "slowly", "?"]
WIDTH, HEADS, LAYERS = 32, 4, 2


def write_checkpoint(folder, first_token=False, **config):
    random = np.random.default_rng(0)
    shapes = {"embeddings.LayerNorm": (WIDTH,)}
    for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
        for name in ("self.query", "self.key", "self.value", "output.dense"):
            shapes[f"{layer}.attention.{name}"] = (WIDTH, WIDTH)
        shapes |= {f"{layer}.intermediate.dense": (64, WIDTH), f"{layer}.output.dense": (WIDTH, 64)}
        shapes |= {f"{layer}.attention.output.LayerNorm": (WIDTH,), f"{layer}.output.LayerNorm": (WIDTH,)}
    weights = {f"{name}.weight": random.normal(len(shape) == 1, 0.2, shape) for name, shape in shapes.items()}
    weights |= {f"{name}.bias": random.normal(0, 0.1, shape[0]) for name, shape in shapes.items()}
    for name, rows in ("word", len(WORDS)), ("position", 514), ("token_type", 2):
        weights[f"embeddings.{name}_embeddings.weight"] = random.normal(0, 1, (rows, WIDTH))
    (folder / "1_Pooling").mkdir(parents=True)
    save_file({name: values.astype(np.float32) for name, values in weights.items()}, folder / "model.safetensors")
    sizes = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "num_hidden_layers": LAYERS, "layer_norm_eps": 1e-12}
    (folder / "config.json").write_text(json.dumps({"model_type": "bert", "hidden_act": "gelu"} | sizes | config))
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_cls_token": first_token}))
    tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.save(str(folder / "tokenizer.json"))
    return weights


def float_states(weights, ids, first_position):
    def linear(rows, name):
        return rows @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(rows, name):
        rows = (rows - rows.mean(1, keepdims=True)) / rows.std(1, keepdims=True)
        return rows * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    word, position, segment = (weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type"))
    states = norm(word[ids] + position[first_position:][: len(ids)] + segment[0], "embeddings")
    for layer in (f"encoder.layer.{index}" for index in range(LAYERS)):
        parts = [np.hsplit(linear(states, f"{layer}.attention.self.{n}"), HEADS) for n in ("query", "key", "value")]
        heads = []
        for query, key, value in zip(*parts, strict=True):
            affinity = np.exp(query @ key.T / math.sqrt(WIDTH / HEADS))
            heads.append(affinity / affinity.sum(1, keepdims=True) @ value)
        states = norm(states + linear(np.hstack(heads), f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        inner = linear(states, f"{layer}.intermediate.dense")
        inner *= (1 + np.vectorize(math.erf)(inner / math.sqrt(2))) / 2
        states = norm(states + linear(inner, f"{layer}.output.dense"), f"{layer}.output")
    return states


@pytest.mark.parametrize("first_token", [False, True])
@pytest.mark.parametrize(("model_type", "first_position"), [("bert", 0), ("xlm-roberta", 2)])
def test_the_int8_graph_agrees_with_the_float_model(tmp_path, first_token, model_type, first_position):
    weights = write_checkpoint(tmp_path / "source", first_token, model_type=model_type, pad_token_id=1)
    encoders.ensure_model(tmp_path / "models", str(tmp_path / "source"))

    (vector,) = runtime.load(tmp_path / "models", str(tmp_path / "source")).embed(["ice melts slowly bees dance"])

    states = float_states(weights, [2, 3, 4, 0, 1], first_position)
    expected = states[0] if first_token else states.mean(0)
    assert vector @ expected / np.linalg.norm(expected) == pytest.approx(1, abs=0.002)


def test_a_texts_vector_does_not_depend_on_its_batch(models_dir):
    encoder = runtime.load(models_dir, encoders.ENGLISH_EMBEDDER)
    together = encoder.embed(["Bees dance.", "word " * 100_000, ""])
    assert np.array_equal(together[0], encoder.embed(["Bees dance."])[0])
    assert np.linalg.norm(together, axis=1) == pytest.approx([1, 1, 1], abs=1e-5)


def test_the_reranker_tells_an_answer_from_a_near_miss(models_dir):
    texts = ["A hive holds about 50,000 bees in summer.", "Hives are usually made of pine."]
    answer, miss = runtime.load(models_dir, encoders.ENGLISH_RERANKER).judge("How many bees live in a hive?", texts)
    assert answer > 3 > -3 > miss


@pytest.mark.parametrize(
    "spoil",
    [
        lambda folder: (folder / "tokenizer.json").unlink(),
        lambda folder: (folder / "tokenizer.json").write_text("{"),
        lambda folder: (folder / "model.safetensors").write_bytes(b"cut short"),
        lambda folder: (folder / "config.json").write_text('{"model_type": "mpnet"}'),
    ],
)
def test_an_unusable_model_is_refused_and_leaves_nothing(tmp_path, spoil):
    write_checkpoint(tmp_path / "source")
    spoil(tmp_path / "source")
    with pytest.raises(Refusal, match="choose a BERT"):
        encoders.ensure_model(tmp_path / "models", str(tmp_path / "source"))
    assert not any(path.is_dir() for path in (tmp_path / "models").iterdir())


def test_the_hub_is_asked_only_for_what_is_missing(tmp_path, models_dir, monkeypatch):
    with Loopback() as hub:
        monkeypatch.setattr(constants, "ENDPOINT", hub.url)
        encoders.ensure_models(models_dir)
        assert hub.requests == []
        with pytest.raises(Refusal, match=f"could not be downloaded from {hub.url}.*HF_ENDPOINT"):
            encoders.ensure_models(tmp_path)
    assert hub.requests
    assert not encoders.is_ready(tmp_path, encoders.ENGLISH_EMBEDDER)

"""Turn a BERT or (XLM-)RoBERTa checkpoint into an int8 ONNX graph, with NumPy alone.

The graph reads one unpadded text, so no time goes on padding and a text's result never depends on its neighbours.
The word table stays outside it, in a file that every process maps and shares.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file
from tokenizers import Tokenizer

from citedrag.errors import Refusal

# Seven bits: with eight, the integer products overflow on x86 processors that lack VNNI.
WEIGHT_RANGE = 63
MAX_TOKENS = 512


def convert(source: Path, target: Path) -> None:
    try:
        config = json.loads((source / "config.json").read_bytes())
        if config["model_type"] not in ("bert", "roberta", "xlm-roberta") or config["hidden_act"] != "gelu":
            raise ValueError(f"its type is {config['model_type']}")
        weights = {
            name.removeprefix("bert.").removeprefix("roberta."): values.astype(np.float32)
            for name, values in load_file(source / "model.safetensors").items()
        }
        graph = _Graph(config, weights).build(_pools_first_token(source))
        tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    except Exception as error:  # tokenizers raises nothing narrower
        raise Refusal(
            "model_unsupported",
            f"That model cannot be used ({error}): choose a BERT or XLM-RoBERTa model "
            "that has config.json, tokenizer.json and model.safetensors.",
        ) from error
    target.mkdir()
    tokenizer.save(str(target / "tokenizer.json"), pretty=False)
    (target / "model.onnx").write_bytes(graph)
    np.save(target / "words.npy", weights["embeddings.word_embeddings.weight"].astype(np.float16))


def _pools_first_token(source: Path) -> bool:
    pooling = source / "1_Pooling" / "config.json"
    return pooling.exists() and bool(json.loads(pooling.read_bytes()).get("pooling_mode_cls_token"))


class _Graph:
    def __init__(self, config: dict[str, Any], weights: dict[str, np.ndarray]) -> None:
        self.config, self.weights = config, weights
        self.width, self.heads = config["hidden_size"], config["num_attention_heads"]
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def build(self, pools_first_token: bool) -> bytes:
        is_classifier = any(name.startswith("classifier.") for name in self.weights)
        first_only = is_classifier or pools_first_token
        layers = self.config["num_hidden_layers"]
        states = self.embeddings()
        for index in range(layers):
            states = self.layer(states, f"encoder.layer.{index}", first_only and index == layers - 1)
        pooled = self.op("ReduceMean", states, axes=[0])
        result = self.classifier(pooled) if is_classifier else self.op("LpNormalization", pooled)
        inputs = [
            helper.make_tensor_value_info("words", TensorProto.FLOAT16, ["tokens", self.width]),
            helper.make_tensor_value_info("positions", TensorProto.INT64, ["tokens"]),
            helper.make_tensor_value_info("segments", TensorProto.INT64, ["tokens"]),
        ]
        outputs = [helper.make_tensor_value_info(result, TensorProto.FLOAT, None)]
        return helper.make_model(
            helper.make_graph(self.nodes, "encoder", inputs, outputs, self.constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
            ir_version=9,
        ).SerializeToString()

    def embeddings(self) -> str:
        first_position = 0 if self.config["model_type"] == "bert" else self.config["pad_token_id"] + 1
        positions = self.weights["embeddings.position_embeddings.weight"][first_position:]
        if len(positions) < MAX_TOKENS:
            raise ValueError(f"it reads only {len(positions)} tokens")
        segments = self.weights["embeddings.token_type_embeddings.weight"][[0, -1]]  # RoBERTa has just one
        places = self.op("Add", self.op("Gather", positions, "positions"), self.op("Gather", segments, "segments"))
        return self.add_norm(self.op("Cast", "words", to=TensorProto.FLOAT), places, "embeddings")

    def layer(self, states: str, name: str, first_only: bool) -> str:
        """With `first_only`, work out the first token's state alone: nothing reads the others."""
        kept = self.op("Gather", states, np.array([0])) if first_only else states
        size = self.width // self.heads

        def by_head(rows: str, part: str) -> str:
            projected = self.linear(rows, f"{name}.attention.self.{part}")
            return self.op("Transpose", self.op("Reshape", projected, np.array([-1, self.heads, size])), perm=[1, 0, 2])

        query, key, value = by_head(kept, "query"), by_head(states, "key"), by_head(states, "value")
        affinity = self.op("FusedMatMul", query, key, transB=1, alpha=size**-0.5, domain="com.microsoft")
        mixed = self.op("Transpose", self.op("MatMul", self.op("Softmax", affinity), value), perm=[1, 0, 2])
        attended = self.linear(self.op("Reshape", mixed, np.array([-1, self.width])), f"{name}.attention.output.dense")
        states = self.add_norm(attended, kept, f"{name}.attention.output")
        inner = self.op("Gelu", self.linear(states, f"{name}.intermediate.dense"), domain="com.microsoft")
        return self.add_norm(self.linear(inner, f"{name}.output.dense"), states, f"{name}.output")

    def classifier(self, pooled: str) -> str:
        is_bert = self.config["model_type"] == "bert"
        hidden, last = ("pooler.dense", "classifier") if is_bert else ("classifier.dense", "classifier.out_proj")
        pooled = self.op("Tanh", self.op("Gemm", pooled, *self.parameters(hidden), transB=1))
        return self.op("Gemm", pooled, *self.parameters(last), transB=1)

    def linear(self, rows: str, name: str) -> str:
        weight, bias = self.parameters(name)
        scale = np.maximum(np.abs(weight).max(axis=1), 1e-12) / WEIGHT_RANGE
        integers = np.round(weight / scale[:, None]).astype(np.int8).T
        return self.op("DynamicQuantizeMatMul", rows, integers, scale, "", bias, domain="com.microsoft")

    def add_norm(self, first: str, second: str, name: str) -> str:
        total, epsilon = self.op("Add", first, second), self.config["layer_norm_eps"]
        return self.op("LayerNormalization", total, *self.parameters(f"{name}.LayerNorm"), epsilon=epsilon)

    def parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def op(self, kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def constant(self, values: np.ndarray) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(values), name))
        return name

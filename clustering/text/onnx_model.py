"""Runs a model that comes as an ONNX graph, on ONNX Runtime."""

import json
import re
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from clustering.text.model_files import ModelFiles
from clustering.text.pooling import Floats, Pooling, pooling_of

GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")

# A tensor that is kept outside its graph has the pair ("location", file name), as protobuf.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f])")
_POOLED_OUTPUT = "sentence_embedding"


class OnnxModel:
    """`name` is the graph's among the model's files, and `graph` is where it lies."""

    def __init__(
        self,
        files: ModelFiles,
        tokenizer: Path,
        name: str,
        graph: Path,
        tokens: int,
        as_configured: bool,
    ) -> None:
        import onnxruntime

        _fetch_weights(files, name, graph.read_bytes())
        self._pooling = pooling_of(files) if as_configured else Pooling()
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(str(graph), options)
        self._inputs = [tensor.name for tensor in self._session.get_inputs()]
        outputs = [tensor.name for tensor in self._session.get_outputs()]
        is_pooled = as_configured and _POOLED_OUTPUT in outputs
        self._output = _POOLED_OUTPUT if is_pooled else outputs[0]
        self._tokenizer = _tokenizer(tokenizer, tokens)
        self._prompt_tokens = _opening_tokens(self._tokenizer, self._pooling.prompt)

    def embed(self, texts: list[str]) -> Floats:
        """One at a time: a quantised model's output depends on the rest of its batch."""
        return np.array(list(map(self._embed, texts)), np.float32)

    def _embed(self, text: str) -> Floats:
        ids = np.array([self._tokenizer.encode(self._pooling.prompt + text).ids], np.int64)
        positions = np.arange(ids.size, dtype=np.int64)[None]
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "position_ids": positions}
        feed = {name: inputs.get(name, np.zeros_like(ids)) for name in self._inputs}
        output: Floats = self._session.run([self._output], feed)[0][0]
        pooled = output if output.ndim == 1 else self._pooling.pool(output, self._prompt_tokens)
        return pooled / np.linalg.norm(pooled)


def _fetch_weights(files: ModelFiles, name: str, graph: bytes) -> None:
    """A large model keeps them in files beside its graph."""
    locations = {graph[f.end() : f.end() + f[1][0]] for f in _LOCATION.finditer(graph)}
    for location in sorted(locations):
        files.first(str(PurePosixPath(name).parent / location.decode()))


def _tokenizer(path: Path, tokens: int) -> Any:
    """Sentence Transformers holds tokenizers below 1.0, so both of its interfaces must serve."""
    from tokenizers import Tokenizer

    cut = {"direction": "Right", "max_length": tokens, "strategy": "LongestFirst", "stride": 0}
    settings = json.loads(path.read_bytes()) | {"truncation": cut, "padding": None}
    tokenizer = Tokenizer.from_str(json.dumps(settings))
    return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def _opening_tokens(tokenizer: Any, prompt: str) -> int:
    """How many tokens the prompt puts before any text. The mark of the end is not among them."""
    if not prompt:
        return 0
    alone, followed = (tokenizer.encode(text).ids for text in (prompt, prompt + "news"))
    return next((n for n, id_ in enumerate(alone) if id_ != followed[n]), len(alone))

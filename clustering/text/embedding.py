"""Sentence embeddings on ONNX Runtime, for the `semantic` profile."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from clustering.model.documents import Document
from clustering.text.markup import plain_text
from clustering.text.model_files import ModelFiles
from clustering.text.pooling import Floats, Pooling, pooling_of

# The profiles' own models, at the commits that they were tuned on. They ask for no pooling.
_COMMITS = {"Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9"}
_GRAPHS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
# A tensor that is kept outside its graph has the pair ("location", file name), as protobuf.
_LOCATION = re.compile(rb"\n\x08location\x12([\x01-\x7f])")
_POOLED_OUTPUT = "sentence_embedding"
_TOKENS = 128
_CHARACTERS = 16 * _TOKENS


class Embedder:
    """A model from a folder or Hugging Face. Raises ValueError if it cannot load.

    With `commit`, that revision is loaded. Unless `as_configured`, the tokens are averaged and
    have no prompt, whatever the model asks for.
    """

    def __init__(self, model: str, commit: str = "", as_configured: bool = True) -> None:
        try:
            import onnxruntime
            import tokenizers
        except ImportError:
            raise ValueError("embedding needs an extra: pip install 'starwire[semantic]'") from None
        files = ModelFiles(model, commit or _COMMITS.get(model, ""))
        _, tokenizer_file = files.first("tokenizer.json")
        graph = _graph_with_weights(files)
        self._pooling = pooling_of(files) if as_configured and model not in _COMMITS else Pooling()
        self.commit, self.digest = files.commit, files.digest
        self.is_pinned = model in _COMMITS or model.endswith(self.commit)
        """Whether `model` alone gives this revision for good."""
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._session = onnxruntime.InferenceSession(str(graph), options)
            self._inputs = [tensor.name for tensor in self._session.get_inputs()]
            outputs = [tensor.name for tensor in self._session.get_outputs()]
            is_pooled = as_configured and _POOLED_OUTPUT in outputs
            self._output = _POOLED_OUTPUT if is_pooled else outputs[0]
            tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer_file))
            tokenizer.truncation = tokenizers.Truncation(max_length=_TOKENS)
            tokenizer.padding = None
            self._tokenizer = tokenizer.compile()
            self._prompt_tokens = _opening_tokens(self._tokenizer, self._pooling.prompt)
            self.dimensions = len(self._embed("news"))
        except Exception as error:  # neither library has a base class for its errors
            raise ValueError(f"cannot load the model {model}: {error}") from None

    def embed(self, documents: Sequence[Document]) -> Floats:
        """A unit row for each document's opening words."""
        rows = np.empty((len(documents), self.dimensions), np.float32)
        # One at a time: a quantised model's output depends on the rest of its batch.
        for row, document in zip(rows, documents, strict=True):
            row[:] = self._embed(f"{plain_text(document.title)} {plain_text(document.text)}")
        return rows

    def _embed(self, text: str) -> Floats:
        encoded = self._tokenizer.encode(self._pooling.prompt + text[:_CHARACTERS])
        ids = np.array([encoded.ids], np.int64)
        positions = np.arange(ids.size, dtype=np.int64)[None]
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "position_ids": positions}
        feed = {name: inputs.get(name, np.zeros_like(ids)) for name in self._inputs}
        output: Floats = self._session.run([self._output], feed)[0][0]
        pooled = output if output.ndim == 1 else self._pooling.pool(output, self._prompt_tokens)
        return pooled / np.linalg.norm(pooled)


def _graph_with_weights(files: ModelFiles) -> Path:
    """Fetches the graph, and beside it the files in which a large model keeps its weights."""
    name, path = files.first(*_GRAPHS)
    graph = path.read_bytes()
    locations = {graph[f.end() : f.end() + f[1][0]] for f in _LOCATION.finditer(graph)}
    for location in sorted(locations):
        files.first(str(PurePosixPath(name).parent / location.decode()))
    return path


def _opening_tokens(tokenizer: Any, prompt: str) -> int:
    """How many tokens the prompt puts before any text. The mark of the end is not among them."""
    if not prompt:
        return 0
    alone, followed = (tokenizer.encode(text).ids for text in (prompt, prompt + "news"))
    return next((n for n, id_ in enumerate(alone) if id_ != followed[n]), len(alone))

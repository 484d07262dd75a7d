"""Sentence embeddings on ONNX Runtime, for the `semantic` profile."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from clustering.model.documents import Document
from clustering.text.markup import plain_text

_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENS = 128
_CHARACTERS = 16 * _TOKENS


class Embedder:
    """Mean-pools a model from a folder or Hugging Face. Raises ValueError if it cannot load."""

    def __init__(self, model: str) -> None:
        try:
            import onnxruntime
            import tokenizers
        except ImportError:
            raise ValueError("embedding needs an extra: pip install 'starwire[semantic]'") from None
        tokenizer_file, weights_file = _fetch(model, ["tokenizer.json"]), _fetch(model, _WEIGHTS)
        options = onnxruntime.SessionOptions()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            tokenizer = tokenizers.Tokenizer.from_file(tokenizer_file)
            self._session = onnxruntime.InferenceSession(weights_file, options)
        except Exception as error:  # neither library has a base class for its errors
            raise ValueError(f"cannot load the model {model}: {error}") from None
        tokenizer.truncation = tokenizers.Truncation(max_length=_TOKENS)
        tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        self._inputs = [tensor.name for tensor in self._session.get_inputs()]
        self.dimensions = len(self._embed(""))

    def embed(self, documents: Sequence[Document]) -> NDArray[np.float32]:
        """A unit row for each document's opening words."""
        rows = np.empty((len(documents), self.dimensions), np.float32)
        # One at a time: a quantised model's output depends on the rest of its batch.
        for row, document in zip(rows, documents, strict=True):
            row[:] = self._embed(f"{plain_text(document.title)} {plain_text(document.text)}")
        return rows

    def _embed(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(text[:_CHARACTERS]).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        feed = {name: inputs.get(name, np.zeros_like(ids)) for name in self._inputs}
        pooled: NDArray[np.float32] = self._session.run(None, feed)[0][0].mean(axis=0)
        return pooled / np.linalg.norm(pooled)


def _fetch(model: str, names: Sequence[str]) -> str:
    """The path of the first of these files that the model has."""
    from huggingface_hub import errors, hf_hub_download

    for name in names:
        if Path(model).is_dir():
            if Path(model, name).is_file():
                return str(Path(model, name))
            continue
        try:
            return hf_hub_download(model, name)
        except errors.EntryNotFoundError:
            continue
        except (OSError, errors.HFValidationError) as error:
            cause = str(error).strip().splitlines()[0]
            raise ValueError(f"the model {model} is not a folder or a download: {cause}") from None
    raise ValueError(f"cannot find {' or '.join(names)} in the model {model}")

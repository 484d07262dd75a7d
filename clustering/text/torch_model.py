"""Runs a model that comes as safetensors, through Sentence Transformers."""

from typing import Any

import numpy as np

from clustering.text.model_files import ModelFiles
from clustering.text.pooling import Floats, prompt_of

WEIGHTS = "model.safetensors"

_BATCH = 8
"""On a CPU, larger batches lose more by padding than they gain."""


class TorchModel:
    """It uses a GPU if there is one. No code and no pickle of the model's is run."""

    def __init__(self, files: ModelFiles, tokens: int) -> None:
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar

        disable_progress_bar()
        self._prompt = prompt_of(files)
        # What shapes the vectors besides the weights belongs in the digest too.
        for name in ("config.json", "modules.json", "1_Pooling/config.json"):
            files.settings(name, Any)
        self._model = SentenceTransformer(
            files.source,
            revision=files.commit or None,
            model_kwargs={"use_safetensors": True, "dtype": "float32"},
        )
        self._model.max_seq_length = min(tokens, self._model.max_seq_length or tokens)

    def embed(self, texts: list[str]) -> Floats:
        rows = self._model.encode(
            texts,
            prompt=self._prompt,
            batch_size=_BATCH,
            normalize_embeddings=True,
            show_progress_bar=False,
        )
        return np.asarray(rows, np.float32)

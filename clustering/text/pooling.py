"""How a model asks to be used, as Sentence Transformers saves it: its prompt and its pooling."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from clustering.text.model_files import ModelFiles

Floats = NDArray[np.float32]

# In the order in which several are joined. Each gets the tokens, and the first one that counts.
_MODES: dict[str, Callable[[Floats, int], Any]] = {
    "cls": lambda tokens, _: tokens[0],
    "max": lambda tokens, first: tokens[first:].max(axis=0),
    "mean": lambda tokens, first: tokens[first:].mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens, first: (
        tokens[first:].sum(axis=0) / (len(tokens) - first) ** 0.5
    ),
    "weightedmean": lambda tokens, first: np.average(
        tokens[first:], axis=0, weights=np.arange(first, len(tokens)) + 1
    ),
    "lasttoken": lambda tokens, _: tokens[-1],
}
_FLAGS = {"cls_token": "cls", "max_tokens": "max", "mean_tokens": "mean"}
_FLAGS |= {"weightedmean_tokens": "weightedmean"}
_PROMPT_NAMES = ("clustering", "document", "passage", "corpus")


class _Module(Struct):
    path: str
    type: str


class _Prompts(Struct):
    prompts: dict[str, str | None] | None = None
    default_prompt_name: str | None = None


class Pooling(NamedTuple):
    """The defaults are for a model that says nothing."""

    modes: tuple[str, ...] = ("mean",)
    prompt: str = ""
    pools_prompt: bool = True

    def pool(self, tokens: Floats, prompt_tokens: int) -> Floats:
        first = 0 if self.pools_prompt else min(prompt_tokens, len(tokens) - 1)
        return np.concatenate([_MODES[mode](tokens, first) for mode in self.modes])


def pooling_of(files: ModelFiles) -> Pooling:
    """Raises ValueError if the model asks for what is not known here."""
    modules = files.settings("modules.json", list[_Module]) or ()
    folder = next((m.path for m in modules if m.type.endswith("Pooling")), "1_Pooling")
    config = files.settings(f"{folder}/config.json", dict[str, Any]) or {}
    flags = [name.partition("pooling_mode_")[2] for name, value in config.items() if value is True]
    asked = config.get("pooling_mode") or [_FLAGS.get(flag, flag) for flag in flags if flag]
    modes = set(map(str, asked)) if isinstance(asked, list) else {str(asked)}
    if unknown := modes - _MODES.keys():
        raise ValueError(f"the model pools by {min(unknown)!r}, and not by {', '.join(_MODES)}")
    ordered = tuple(mode for mode in _MODES if mode in modes) or ("mean",)
    return Pooling(ordered, prompt_of(files), bool(config.get("include_prompt", True)))


def prompt_of(files: ModelFiles) -> str:
    """The default prompt, or else the one for clustering, or else the one for documents."""
    config = files.settings("config_sentence_transformers.json", _Prompts) or _Prompts()
    prompts = {name.casefold(): prompt for name, prompt in (config.prompts or {}).items()}
    names = ((config.default_prompt_name or "").casefold(), *_PROMPT_NAMES)
    return next(filter(None, map(prompts.get, names)), "")

"""Reads the data of packages whose import would slow every command's start."""

import gzip
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import msgspec


def package_folder(name: str) -> Path:
    """Where an installed package keeps its files. The package is not imported."""
    package = find_spec(name)
    assert package and package.origin
    return Path(package.origin).parent


def wordfreq_data(name: str) -> Any:
    """The content of one of wordfreq's files, or None if it has no such file."""
    files = {path.name: path for path in (package_folder("wordfreq") / "data").iterdir()}
    path = files.get(f"{name}.msgpack.gz")
    return path and msgspec.msgpack.decode(gzip.decompress(path.read_bytes()))

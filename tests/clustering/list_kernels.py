"""Writes the kernels' manifest anew: `make manifest`."""

import sys

from clustering.engine import warm_up
from clustering.model.settings import EngineSettings
from clustering.native.compiling import KERNELS
from clustering.native.manifest import PATH, Manifest

_LARGEST = ("join", "place_all", "judge", "merge", "_are_routine")
"""They start first, so that no core is left to finish one alone."""


def as_used():
    warm_up(EngineSettings())
    manifest = Manifest()
    for kernel in sorted(KERNELS, key=lambda one: (one.__name__ not in _LARGEST, one.address)):
        for signature in sorted(kernel.signatures, key=str):
            manifest.add(kernel.address, signature)
    return manifest


if __name__ == "__main__":
    if "--print" in sys.argv:
        sys.stdout.buffer.write(as_used().encode())
    else:
        PATH.write_bytes(as_used().encode())

"""Compiles the manifest's kernels into the cache, in a process for each core.

numba compiles one kernel at a time, and only once the engine has run far enough to call it.
"""

import gc
import os
import subprocess
import sys
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pkgutil import resolve_name

from clustering.native.manifest import Signature, listed

_MOST_PROCESSES = 4
"""With more, the largest kernel would still take as long."""
_OBJECTS_BETWEEN_COLLECTIONS = 300_000
_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Foundry:
    def __init__(self) -> None:
        self.share: float | None = None
        """How much is done, once it has begun. Any thread may ask."""

    def cast(self, kernel: str, signature: Signature) -> bool:
        """Compile all, if this one is among them and it has not tried before. Returns whether so.

        A kernel that it fails on is left to its caller.
        """
        is_python = sys.executable and not getattr(sys, "frozen", False)
        if self.share is not None or not is_python or signature not in listed().signatures(kernel):
            return False
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        self.share, waiting = 0.0, deque(listed().kernels)
        with ThreadPoolExecutor(thread_name_prefix="foundry") as threads:
            try:
                list(threads.map(self._feed, [waiting] * min(cores, _MOST_PROCESSES)))
            except BaseException:  # After an interrupt in a notebook, the next call goes on.
                waiting.clear()
                threads.shutdown()
                self.share = None
                raise
        return True

    def _feed(self, waiting: deque[str]) -> None:
        command = [sys.executable, "-c", _PROGRAM, *sys.path]
        pipe, null = subprocess.PIPE, subprocess.DEVNULL
        with (
            suppress(IndexError, OSError),
            subprocess.Popen(command, 0, stdin=pipe, stdout=pipe, stderr=null) as process,
        ):
            assert process.stdin
            assert process.stdout
            while process.stdin.write(f"{waiting.popleft()}\n".encode()) and process.stdout.read(1):
                self.share = (self.share or 0) + 1 / len(listed().kernels)


FOUNDRY = Foundry()


def serve() -> None:
    """Compile each kernel that standard input names, and answer with a line break."""
    FOUNDRY.share = 0.0
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    for name in map(str.strip, sys.stdin):
        for signature in listed().signatures(name):
            resolve_name(name).compile(signature)
        print(flush=True)
    os._exit(0)  # To free the compiler's objects takes a second.

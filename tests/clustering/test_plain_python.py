"""With NUMBA_DISABLE_JIT=1 the kernels run as plain Python, so a debugger can step through them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
SMALL_TESTS = [
    "test_agglomeration.py",
    "test_api.py",
    "test_forgotten.py",
    "test_headlines.py",
    "test_kernels.py",
    "test_languages.py",
    "test_moves.py",
    "test_names.py",
    "test_native.py",
    "test_text.py",
    "test_edits.py::test_undoing_together_parts_the_stories_again",
]
PRINT_EVENTS = """
import json
from pathlib import Path
import msgspec
from clustering.decoding.decoder import FieldDecoder
from clustering.engine import Engine
from clustering.model.documents import Retraction
from clustering.model.settings import EngineSettings
from clustering.model.times import DAY

lines = Path("consumer/demo/sample.jsonl").read_bytes().splitlines()
documents = [FieldDecoder().from_object(json.loads(line)) for line in lines]
engine = Engine(EngineSettings())
updates = [engine.apply(documents[start : start + 10]) for start in range(0, len(documents), 10)]
updates.append(engine.apply([Retraction(documents[0].id)]))
updates.append(engine.apply([], idle=400 * DAY))
for update in updates:
    for event in (*update.events, *update.storyline_events):
        print(msgspec.json.encode(event))
"""
STRICT = ["-W", "error::RuntimeWarning"]
"""NumPy only warns when a narrow integer overflows."""


def python(*arguments, jit):
    environment = os.environ | {"NUMBA_DISABLE_JIT": "0" if jit else "1"}
    command = [sys.executable, *arguments]
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout.splitlines()


def test_the_small_tests_pass_without_the_jit():
    tests = [f"tests/clustering/{name}" for name in SMALL_TESTS]
    python("-m", "pytest", "--quick", "-q", *STRICT, *tests, jit=False)


def test_events_are_the_same_with_and_without_the_jit():
    events = python(*STRICT, "-c", PRINT_EVENTS, jit=False)
    assert len(events) > 20
    assert events == python("-c", PRINT_EVENTS, jit=True)

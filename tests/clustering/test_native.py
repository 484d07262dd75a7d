"""The containers that kernels share, and the way that kernels are compiled."""

import ast
import os
import pickle
import random
import re
import subprocess
import sys
from copy import deepcopy
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest

import clustering
from clustering.native.bundles import Bundle
from clustering.native.column_table import ColumnTable, edit, record
from clustering.native.indexed_heap import IndexedHeap
from clustering.native.instructions import borrowed, numbers_at, pairs_at, prefetch, trailing_zeros
from clustering.native.kernel import kernel
from clustering.native.progress import CompileProgress

SOURCES = sorted(Path(clustering.__file__).parent.rglob("*.py"))

needs_jit = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="it tests the compiler")


def run(*arguments, **environment):
    command, root = [sys.executable, *arguments], Path(clustering.__file__).parents[1]
    return subprocess.check_output(command, cwd=root, env=os.environ | environment, text=True)


def ints(*values):
    return np.array(values, np.int32)


@pytest.mark.parametrize("seed", range(3))
def test_an_indexed_heap_agrees_with_a_sorted_dict(seed):
    heap, plain, rng = IndexedHeap(), {}, random.Random(seed)
    for _ in range(300):
        slots = ints(*rng.sample(range(60), rng.randrange(8)))
        if (roll := rng.random()) < 0.6:
            times = np.array([rng.randrange(20) for _ in slots], np.int64)
            heap.schedule(slots, times, slots.astype(np.int64), 60)
            plain |= dict(zip(slots.tolist(), times.tolist(), strict=True))
        elif roll < 0.8:
            heap.cancel(slots)
            plain = {slot: time for slot, time in plain.items() if slot not in slots}
        else:
            before, least = rng.randrange(8), rng.randrange(3)
            order = sorted(plain, key=lambda slot: (plain[slot], slot))
            due = order[: max(least, sum(time < before for time in plain.values()))]
            assert heap.take(before, least).tolist() == due
            plain = {slot: plain[slot] for slot in order[len(due) :]}
        assert len(heap) == len(plain)


@pytest.fixture
def table():
    table = ColumnTable(record(count=(np.int64, 7)), ["title"])
    table.claim(["a", "b", "c"])
    table.start_batch()
    return table


def test_a_table_notes_every_change(table):
    table.write(ints(2), title="Ferry")
    numba.njit(lambda arrays: edit(arrays, 0).count)(table.arrays)
    table.drop(ints(1))
    written, dropped = table.changes()
    assert (written.tolist(), dropped) == ([2, 0], ["b"])


@needs_jit
def test_a_table_cannot_be_changed_unnoticed(table):
    def sneak(arrays):
        arrays.rows.count[0] = 1

    for field in ("count", "title"):
        with pytest.raises(ValueError, match="read-only"):
            table[field][0] = 1
    with pytest.raises(numba.TypingError):
        numba.njit(sneak)(table.arrays)
    assert [path.name for path in SOURCES if ".writable" in path.read_text()] == ["column_table.py"]


def writes_through_a_record(source):
    """numba does not guard a record that is taken whole from a read-only array."""
    for function in ast.walk(ast.parse(source)):
        code = ast.unparse(function) if isinstance(function, ast.FunctionDef) else ""
        records = [
            r"\.rows\[\w+\]",
            *(rf"\b{n}" for n in re.findall(r"(\w+) = \S+\.rows\[\w+\]$", code, re.M)),
        ]
        if re.search(rf"({'|'.join(records)})(\.\w+|\['\w+'\])(, [\w.]+)* [-+|&*]?= ", code):
            return True
    return False


def test_no_kernel_writes_through_a_record_that_it_only_read():
    assert writes_through_a_record("def sneak(sheet):\n row = sheet.rows[slot]\n row.size += 1")
    assert writes_through_a_record("def sneak(sheet):\n sheet.rows[slot]['size'] += 1")
    assert [path.name for path in SOURCES if writes_through_a_record(path.read_text())] == []


def test_a_dropped_slot_comes_back_blank(table):
    table.write(ints(1), count=1, title="Ferry")
    table.drop(ints(1))
    table.start_batch()
    assert table.claim(["d"]).tolist() == [1]
    assert (table["count"][1], table["title"][1]) == (7, None)


PROBE = """
from typing import NamedTuple
import numpy as np
from numba.core import event
from clustering.native.kernel import inline, kernel

class Pair(NamedTuple):
    place: int

@inline
def before(numbers, place): return numbers[place - 1]

@kernel
def twice(numbers, pair): return 2 * before(numbers, pair.place)

with event.install_recorder("numba:compile") as compiled:
    print(twice(np.array([3, 4]), Pair(0)), bool(compiled.buffer))
"""


@pytest.fixture
def probe(tmp_path):
    """Runs a program with two kernels, which prints a result and whether it compiled."""

    def probe(program=PROBE, **environment):
        if program:
            (tmp_path / "probe.py").write_text(program)
        importing = f"import sys; sys.path.append({str(tmp_path)!r}); import probe"
        return run("-B", "-c", importing, NUMBA_CACHE_DIR=str(tmp_path), **environment).split()

    return probe


@needs_jit
def test_a_kernel_is_compiled_once_and_counts_a_negative_index_from_the_end(probe):
    assert [probe(), probe(None)] == [["8", "True"], ["8", "False"]]


@needs_jit
def test_a_kernel_may_call_one_that_is_defined_after_the_first_compilation(probe):
    later = """
@kernel
def half(number): return number // 2

@kernel
def quarter(number): return half(half(number))

print(quarter(12))
"""
    assert probe(PROBE + later) == ["8", "True", "3"]


def test_kernels_are_plain_python_when_the_jit_is_off(probe):
    assert probe(NUMBA_DISABLE_JIT="1") == ["8", "False"]


@needs_jit
def test_a_cache_that_names_a_class_now_gone_is_replaced(probe):
    probe()
    assert probe(PROBE.replace("Pair", "Place")) == ["8", "True"]


def test_progress_is_logged_only_while_kernels_take_long_to_compile(caplog):
    now = 0
    progress = CompileProgress(lambda: now)
    progress.kernels |= set("abcde")
    quick = [("a", 0, 1), ("the program's own", 0, 60), ("b", 60, 0.5)]
    for function, idle, seconds in [*quick, ("c", 0, 3), ("d", 0, 3), ("e", 0, 3)]:
        event = SimpleNamespace(data={"dispatcher": SimpleNamespace(py_func=function)})
        now += idle
        progress.on_start(event)
        now += seconds
        progress.on_end(event)
    counts = [message.split(": ")[1] for message in caplog.messages]
    assert counts == ["3 of at most 5 kernels", "5 of at most 5 kernels"]


def use_instructions(table):
    prefetch(table, 100)
    pairs, numbers = pairs_at(table, 1, 2), numbers_at(table, 3, 2)
    return pairs.shape, pairs[1, 0], len(numbers), numbers[-1], trailing_zeros(table[2, 0] << 40)


@pytest.mark.parametrize("function", [use_instructions, numba.njit(use_instructions)])
def test_instructions_do_the_same_in_python_and_compiled(function):
    assert function(np.arange(8).reshape(4, 2)) == ((2, 2), 4, 2, 4, 42)


def double_last_row(table):
    rows = borrowed(table)
    rows[-1] *= 2
    return rows.shape


@pytest.mark.parametrize("function", [double_last_row, numba.njit(double_last_row)])
def test_a_borrowed_array_is_the_same_memory_with_the_same_strides(function):
    table = np.arange(8).reshape(2, 4)
    assert function(table[:, ::2]) == (2, 2)
    assert table.tolist() == [[0, 1, 2, 3], [8, 5, 12, 7]]


@needs_jit
@pytest.mark.slow
def test_after_the_warm_up_no_batch_waits_for_the_compiler():
    program = """
from numba.core.dispatcher import Dispatcher
import gc
from clustering.engine import warm_up
from tests.clustering.test_edited_histories import edited_life
from tests.clustering.test_histories import LIMITS, live_through, settings_of

def compiled():
    kernels = (one for one in gc.get_objects() if issubclass(type(one), Dispatcher))
    return {(one.__name__, str(signature)[:300]) for one in kernels for signature in one.signatures}

settings = settings_of("news", **LIMITS["short memory"])
warm_up(settings)
before = compiled()
live_through(settings, "warm", batches=60, most=30)
edited_life("news", LIMITS["short memory"], "warm", most=40, levels=["story", "storyline"])
print(sorted({name for name, _ in compiled() - before}))
"""
    assert run("-c", program) == "[]\n"


class Inner(Bundle):
    rate: float
    is_on: bool


class Outer(Bundle):
    column: np.ndarray
    inner: Inner
    pair: tuple
    count: int


@kernel
def add_up(outer):
    outer.column[0] += outer.pair[0][1, 0]
    return outer.column[1] + outer.inner.rate * outer.inner.is_on + outer.pair[1] * outer.count


@needs_jit
def test_a_kernel_reads_and_writes_through_a_bundle_and_through_its_copies():
    table = np.arange(6).reshape(3, 2)
    outer = Outer(table[:, 1], Inner(0.5, True), (ints(7, 8, 9, 10).reshape(2, 2), 100), -2)
    assert (add_up(outer), table[0, 1]) == (-196.5, 10)
    assert add_up(outer._replace(inner=Inner(0.5, False))) == -197
    assert outer._replace(column=outer.column) is outer
    with pytest.raises(TypeError):
        add_up(outer._replace(inner=Inner(np.float32(0.5), True)))
    for copy in (deepcopy(outer), pickle.loads(pickle.dumps(outer))):
        assert (add_up(copy), copy.column[0], table[0, 1]) == (-196.5, 28, 19)


@pytest.mark.slow
@pytest.mark.timeout(900)
@needs_jit
def test_a_first_run_shows_its_progress_and_no_index_is_out_of_bounds(tmp_path, capfd):
    program = """
from clustering.engine import Engine, warm_up
from clustering.model.documents import Document
from tests.clustering.test_edited_histories import edited_life
from tests.clustering.test_histories import LIMITS, live_through, settings_of

warm_up(settings := settings_of("news", **LIMITS["short memory"]))
live_through(settings, "bounds", batches=60, most=30)
edited_life("news", LIMITS["short memory"], "bounds", most=40, levels=["story", "storyline"])
for text in [".5", "'a", "\\nB a", "Orvane a", "ORVANE", "Food and Drug a b", "A. Bell", "- x"]:
    Engine(settings).apply([Document("1", "", text, lang="en")])
"""
    environment = {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_BOUNDSCHECK": "1"}
    run("-c", program, **environment)
    counts = [int(n) for n in re.findall(r"first run only: (\d+) of", capfd.readouterr().err)]
    assert len(counts) > 1
    assert counts == sorted(counts)
    run("-c", program, **environment)
    assert capfd.readouterr().err == ""

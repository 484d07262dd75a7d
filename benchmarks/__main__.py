"""Runs the benchmarks that are named, or all of them, each in a process of its own."""

import subprocess
import sys

ALL = (
    "measure",
    "quality",
    "cluttered",
    "boards",
    "storylines",
    "languages",
    "engine_rate",
    "engine_scale",
    "stalls",
    "commands",
    "costly",
    "edits",
    "corrections",
    "reading",
    "service_rate",
    "service_latency",
    "service_flat",
    "service_scale",
    "last_release",
    "registry",
    "takeover",
    "queries",
    "searching",
    "indexing",
    "papers",
)

for name in sys.argv[1:] or ALL:
    if name not in ALL:
        sys.exit(f"There is no benchmark {name}. Choose from: {', '.join(ALL)}.")
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)

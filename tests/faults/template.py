"""The process that instances are forked from, with its imports done and its kernels loaded.

A restart then takes a moment instead of seconds, and a run fits in more of them.
"""

import faulthandler
import importlib
import os
import pkgutil
import signal
import sys
from pathlib import Path

import confluent_kafka

from clustering.engine import warm_up
from clustering.model.settings import EngineSettings
from tests.faults import tampering

# Before the service's modules bind the name.
confluent_kafka.Producer = tampering.Producer

for package in ("consumer.cli", "consumer.service", "consumer.web"):
    for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
        importlib.import_module(module.name)

warm_up(EngineSettings())


def run(folder, arguments, sabotage):
    from consumer.cli import main

    os.chdir(folder)
    with Path("output.log").open("ab") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    faulthandler.register(signal.SIGUSR1, file=2)
    if sabotage:
        tampering.SABOTAGES[sabotage]()
    sys.argv = ["starwire", *arguments]
    main()

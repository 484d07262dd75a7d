"""Instances of the service that start quickly and can be tampered with."""

import multiprocessing
import os
import pkgutil
import signal
import time

from deploy.servers import Starwire
from deploy.servers.hosts import Process
from tests.faults.tampering import TRAP

TEMPLATE = "tests.faults.template"

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload([TEMPLATE])


class Instance(Starwire):
    """`sabotage` names a safeguard that it must do without."""

    def __init__(self, arguments, sabotage=None):
        super().__init__(arguments)
        self._host = _Fork(self.folder, self._arguments, sabotage)
        self._trap = self.folder / TRAP

    def arm(self, step, number, after=0):
        """It will send itself the signal at that step, once it has passed it `after` times."""
        draft = self._trap.with_suffix(".draft")
        draft.write_text(f"{step} {number.name} {after}")
        draft.rename(self._trap)

    def disarm(self):
        self._trap.unlink(missing_ok=True)

    def log_stacks(self):
        """Shows where an instance that hangs is stuck."""
        self._host.send(signal.SIGUSR1)
        time.sleep(0.5)

    @property
    def armed(self):
        return self._trap.exists()


class Command(Instance):
    """Any other `starwire` command, which can be armed before it runs."""

    def __init__(self, arguments):
        super().__init__([])
        self._host = _Fork(self.folder, arguments, None)

    def __enter__(self):
        return self

    def run(self):
        """Returns its exit status."""
        self._host.start()
        return self._host.wait()


class _Fork(Process):
    def __init__(self, folder, arguments, sabotage):
        super().__init__(folder)
        self._arguments = folder, arguments, sabotage
        self._log.touch()

    def start(self, *_):
        self._process = _FORKS.Process(target=_run, args=self._arguments, daemon=True)
        self._process.start()

    def send(self, number):
        if self.running():
            os.kill(self._process.pid, number)

    def running(self):
        return self._process is not None and self._process.is_alive()

    def wait(self):
        self._process.join(120)
        if self.running():
            raise TimeoutError(f"an instance did not end:\n{self.output()[-4000:]}")
        return self._process.exitcode


def _run(*arguments):
    pkgutil.resolve_name(f"{TEMPLATE}:run")(*arguments)

"""The code of the release that wrote format 1, taken from the repository's history."""

import subprocess
import sys
import tempfile
from pathlib import Path

from deploy.servers import MissingProgram, Starwire, find_program
from deploy.servers.programs import CACHE

COMMIT = "0c69b42"
REPOSITORY = Path(__file__).parents[2]


class Released(Starwire):
    def _command(self):
        return ["env", f"PYTHONPATH={released_code()}", *super()._command()]


def compile_released():
    warm_up = "import clustering.engine as engine; engine.warm_up(engine.EngineSettings())"
    subprocess.run([sys.executable, "-c", warm_up], cwd=released_code(), check=True)


def released_code():
    """A folder for PYTHONPATH. It is kept, since its kernels take a minute to compile."""
    folder = CACHE / f"release-{COMMIT}"
    if not folder.exists():
        command = [find_program("git"), "archive", COMMIT, "clustering", "consumer", "state"]
        archive = subprocess.run(command, cwd=REPOSITORY, capture_output=True)
        if archive.returncode:
            raise MissingProgram(f"this copy lacks commit {COMMIT}; run `git fetch --unshallow`")
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as partial:
            draft = Path(partial, "code")
            draft.mkdir()
            subprocess.run(["tar", "-x"], input=archive.stdout, cwd=draft, check=True)
            draft.rename(folder)
    return folder

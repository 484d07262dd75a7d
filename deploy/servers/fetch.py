"""`make tools`: fetches missing programs into the cache, from Debian or else conda-forge.

It needs no root, changes nothing outside the cache and starts no daemon.
"""

import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import NamedTuple

import click

from deploy.servers.hosts import docker_answers
from deploy.servers.kafka import fetch_jars
from deploy.servers.programs import TOOLS, MissingProgram, find_program
from deploy.servers.registry import fetch_registry


class Source(NamedTuple):
    debian: str | None
    """The package, if it works when unpacked elsewhere than at the root."""
    path: str | None
    """Where that package puts the program."""
    conda: str | None


SOURCES = {
    "redis-server": Source("redis-server", "usr/bin/redis-server", "redis-server"),
    "prometheus": Source("prometheus", "usr/bin/prometheus", "prometheus"),
    "promtool": Source("prometheus", "usr/bin/promtool", "prometheus"),
    "chromium": Source("chromium", "usr/lib/chromium/chromium", None),
    "firefox-esr": Source("firefox-esr", "usr/lib/firefox-esr/firefox-esr", None),
    "kcat": Source("kcat", "usr/bin/kcat", None),
    "java": Source(None, None, "openjdk>=17"),
    "mvn": Source(None, None, "maven"),
}
_JAVA_SERVERS = {"kafka": fetch_jars, "registry": fetch_registry}


def missing(names: list[str]) -> list[str]:
    def found(name: str) -> bool:
        try:
            return bool(find_program(name))
        except MissingProgram:
            return False

    return [name for name in names if not found(name)]


def unpack_from_debian(names: list[str]) -> None:
    """Download the packages and the libraries that this machine lacks, and unpack them."""
    names = [name for name in names if SOURCES[name].debian]
    if not names or not shutil.which("apt-get"):
        return
    root = TOOLS / "debian" / "root"
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "partial").mkdir()
        Path(scratch, "lists", "partial").mkdir(parents=True)
        apt = ["apt-get", "-qq", f"-oDir::State::lists={scratch}/lists", f"-oDir::Cache={scratch}"]
        apt += [f"-oDir::Cache::archives={scratch}", "-oDebug::NoLocking=1"]
        apt += ["-oAPT::Sandbox::User=root"]  # Its own user cannot enter a private folder.
        subprocess.run([*apt, "update"], check=False)
        for name in names:
            click.echo(f"Fetching {name} from Debian's packages.")
            download = [*apt, "install", "--download-only", "--no-install-recommends"]
            subprocess.run([*download, str(SOURCES[name].debian)], check=False)
        for package in Path(scratch).glob("*.deb"):
            subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    for name in names:
        _write_launcher(name, root)


def _write_launcher(name: str, root: Path) -> None:
    program = root / str(SOURCES[name].path)
    if not program.exists():
        return
    platform = sysconfig.get_config_var("MULTIARCH")
    folders = [f"lib/{platform}", f"usr/lib/{platform}", f"usr/lib/{platform}/pulseaudio"]
    libraries = shlex.quote(":".join(str(root / folder) for folder in folders))
    launcher = root.with_name("bin") / name
    launcher.parent.mkdir(exist_ok=True)
    launcher.write_text(
        f'#!/bin/sh\nLD_LIBRARY_PATH={libraries} exec {shlex.quote(str(program))} "$@"\n'
    )
    launcher.chmod(0o755)


def install_from_conda_forge(names: list[str]) -> None:
    conda = next(filter(shutil.which, ["micromamba", "mamba", "conda"]), None)
    for name in names:
        if conda and (package := SOURCES[name].conda) and missing([name]):
            click.echo(f"Fetching {name} from conda-forge.")
            create = [conda, "create", "--yes", "--quiet", f"--prefix={TOOLS / name}"]
            subprocess.run([*create, "--override-channels", "-c", "conda-forge", package])


@click.command(help=__doc__)
@click.argument("wanted", nargs=-1, type=click.Choice([*_JAVA_SERVERS, *SOURCES]))
@click.option("--local", is_flag=True, help="Fetch the servers even if Docker could run them.")
def main(wanted: tuple[str, ...], local: bool) -> None:
    names = list(wanted or [*_JAVA_SERVERS, *(name for name in SOURCES if SOURCES[name].debian)])
    if not local and docker_answers():
        names = [name for name in names if name not in ("kafka", "redis-server")]
    if servers := [name for name in names if name in _JAVA_SERVERS]:
        names = [name for name in names if name not in servers] + ["java", "mvn"]

    unpack_from_debian(missing(names))
    install_from_conda_forge(missing(names))
    for server in () if missing(["mvn"]) else servers:
        _JAVA_SERVERS[server]()
    for name in missing(names):
        click.echo(f"Could not fetch {name}. Install it, or what needs it cannot run.", err=True)


if __name__ == "__main__":
    main()

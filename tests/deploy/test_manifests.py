"""What can be checked of the image, the compose file and the manifests without running them."""

import re
from pathlib import Path

import click
import kubernetes_validate
import pytest
import yaml

from consumer.cli.entry import starwire
from deploy.servers import kafka, redis

DEPLOY = Path(__file__).parents[2] / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
RESOURCES = list(yaml.safe_load_all((DEPLOY / "kubernetes" / "starwire.yaml").read_text()))


@pytest.mark.parametrize("resource", RESOURCES, ids=lambda resource: resource["kind"])
def test_kubernetes_schemas_accept_the_resource(resource):
    kubernetes_validate.validate(resource, "1.33", strict=True)


@pytest.mark.parametrize("file", ["Dockerfile", "compose.yaml", "kubernetes/kustomization.yaml"])
def test_each_variable_is_a_valid_option_of_run(file):
    run = starwire.get_command(click.Context(starwire), "run")
    options = {option.envvar: option for option in run.params}
    variables = re.findall(r"(STARWIRE_\w+)(?:=|: )(\S+)", (DEPLOY / file).read_text())
    assert variables
    for name, value in variables:
        options[name].type.convert(value, options[name], None)


def test_compose_publishes_on_loopback_only():
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert ports
    assert all(port.startswith("127.0.0.1:") for port in ports)


def test_compose_mounts_files_that_exist():
    mounts = [mount for service in SERVICES.values() for mount in service.get("volumes", [])]
    sources = [DEPLOY / mount.split(":")[0] for mount in mounts if mount.startswith(".")]
    assert sources
    assert all(source.exists() for source in sources)


def test_prometheus_scrapes_every_instance_of_the_compose_file():
    (job,) = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["scrape_configs"]
    instances = [f"{name}:9464" for name, service in SERVICES.items() if "build" in service]
    assert job["static_configs"] == [{"targets": instances}]


def test_compose_runs_the_images_that_tests_use():
    assert SERVICES["kafka"]["image"] == f"apache/kafka:{kafka.VERSION}"
    assert SERVICES["redis"]["image"] == redis.IMAGE

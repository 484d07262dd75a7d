"""A rebuild under load, killed on either side of its commit, and judged by the checker."""

from signal import SIGKILL

import pytest

from tests.faults.checker import check, summarise
from tests.faults.deployment import Deployment
from tests.faults.instances import Command


def rebuild(deployment, *kill_at):
    """Its first transaction is the marker, and its second the rebuild."""
    options = [one for one in deployment.arguments if not one.startswith("--session-timeout")]
    with Command(["stream", "rebuild", "--yes", "--beta=0.22", *options]) as command:
        if kill_at:
            command.arm(*kill_at, SIGKILL, after=1)
        assert command.run() == (-SIGKILL if kill_at else 0), command.output()


@pytest.mark.parametrize("ending", ["whole", "killed after its commit", "state lost"])
def test_a_rebuild_keeps_the_promise(brokers, ending):
    with Deployment(brokers, instances=1) as deployment:
        [(load, _)], [instance] = deployment.streams, deployment.instances
        load.send(2500)
        deployment.settle()
        [before] = deployment.evidence()
        if ending == "state lost":
            changelog = f"{deployment.output}.{load.topic}.changelog"
            deployment.admin.delete_topics([changelog])[changelog].result()
            with deployment.redis.client() as client:
                client.flushall()

        with load.steadily(10):
            rebuild(deployment, "produced")
            rebuild(deployment, *["committed"] * (ending == "killed after its commit"))
        instance.start()
        load.send(500)
        [after] = deployment.evidence()

        assert not (violations := check(after)), summarise(violations)
        assert after.head["settings"]["beta"] == 0.22
        assert after.head["history"] != before.head["history"]

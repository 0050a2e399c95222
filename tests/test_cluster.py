"""Work spread over a real Ray cluster on loopback."""

import json
import subprocess
import sys
from functools import partial
from tempfile import TemporaryDirectory

import pytest

from graspd import Unavailable
from graspd_models.training.shards import cached_shards
from graspd_sim.cluster import on_ray, ray
from staging import free_port, graspd


@pytest.fixture(scope="module")
def cluster():
    """Started as users start it, in a process of its own. Ray forks with a `preexec_fn`, which runs gRPC's fork
    handlers: from a process that has an open channel, as this one may, they kill a few children in a hundred."""
    port = free_port()
    head = ["start", "--head", "--block", "--num-cpus=2", f"--object-store-memory={1 << 27}", "--disable-usage-stats"]
    head += ["--node-ip-address=127.0.0.1", f"--port={port}", "--include-dashboard=false"]
    head += ["--min-worker-port=0", "--max-worker-port=0", "--dashboard-agent-listen-port=0"]
    head += [f"--ray-client-server-port={free_port()}"]  # Its default is the same for every run on the machine.
    # pytest's own folders have paths too long for Ray's sockets.
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        command = [sys.executable, "-u", "-m", "ray.scripts.scripts", *head, f"--temp-dir={folder}"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                assert any("--block" in line for line in process.stdout), "Ray did not start"
                yield f"127.0.0.1:{port}"
            finally:
                process.terminate()
                process.communicate()


def test_shards_are_made_on_the_cluster_and_kept_here(cluster, tmp_path):
    def on_a_worker(number):
        return number, ray.get_runtime_context().get_actor_id() is not None

    with on_ray(cluster):
        shards = cached_shards(tmp_path, [partial(on_a_worker, number) for number in range(5)], jobs=1)
    assert shards == [(number, True) for number in range(5)]
    assert len(list(tmp_path.glob("*.joblib"))) == 5


@pytest.mark.slow
def test_a_benchmark_gives_the_same_attempts_on_the_cluster(cluster, server):
    command = "benchmark", "packed", "--rounds", 2, "--targeted", "--json"
    here, there = (
        graspd(*command, *where) for where in (("--server", server.address, "--jobs", 1), ("--ray", cluster))
    )
    assert there.returncode == 0, there.stderr
    assert json.loads(there.stdout)["attempts"] == json.loads(here.stdout)["attempts"] != []


def test_a_cluster_that_is_not_there_is_named():
    with pytest.raises(Unavailable, match="no cluster at"), on_ray(f"127.0.0.1:{free_port()}"):
        pass

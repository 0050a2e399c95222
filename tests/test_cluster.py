"""Work spread over a real Ray cluster on loopback."""

import json
from functools import partial

import pytest

from graspd import Unavailable
from graspd_models.training.shards import cached_shards
from graspd_sim.cluster import on_ray, ray
from staging import free_port, graspd


@pytest.fixture(scope="module")
def cluster():
    from ray.cluster_utils import Cluster

    node = {"num_cpus": 2, "node_ip_address": "127.0.0.1", "include_dashboard": False, "object_store_memory": 1 << 27}
    made = Cluster(initialize_head=True, head_node_args=node)
    yield made.address
    made.shutdown()


def test_shards_are_made_on_the_cluster_and_kept_here(cluster, tmp_path):
    def on_a_worker(number):
        return number, ray.get_runtime_context().get_actor_id() is not None

    with on_ray(cluster):
        shards = cached_shards(tmp_path, [partial(on_a_worker, number) for number in range(5)], jobs=1)
    assert shards == [(number, True) for number in range(5)]
    assert len(list(tmp_path.glob("*.joblib"))) == 5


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

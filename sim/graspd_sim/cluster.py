"""Sending joblib's work to a Ray cluster. Each machine needs graspd installed, and any files that the work names."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import joblib

from graspd.errors import Unavailable

os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
import ray
from ray.util.joblib.ray_backend import RayBackend


class _WholeCluster(RayBackend):  # type: ignore[misc]
    supports_return_generator = True  # For progress bars.

    def configure(self, n_jobs: int = 1, *args: Any, **kwargs: Any) -> Any:
        return super().configure(-1, *args, **kwargs)


@contextmanager
def on_ray(address: str) -> Iterator[None]:
    """Within it, `joblib.Parallel` uses every core of the cluster."""
    try:
        if (where := urlsplit(f"//{address}")).port:  # Ray itself would keep trying for many minutes.
            socket.create_connection((where.hostname, where.port), 5).close()
        ray.init(address, logging_level="ERROR")
    except (OSError, ValueError) as error:
        raise Unavailable(f"--ray: no cluster at {address}: {error}") from None
    try:
        with joblib.parallel_config(_WholeCluster(ray_remote_args={"num_cpus": 1})):
            yield
    finally:
        ray.shutdown()

"""Builds the image, and brings graspd's services up under compose. It takes some minutes.

With no registry, set GRASPD_BASE_IMAGE to a local image that has Python, and put the dependencies in wheels/.
"""

import os
import shutil
import subprocess
from pathlib import Path

import docker
import pytest

from graspd import Client, Unavailable
from graspd_services.servicers import NAMES
from staging import SHEET, eventually, free_port, summary

ROOT, PROJECT = Path(__file__).parents[1], f"graspd-test-{os.getpid()}"
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def engine():
    try:
        return docker.from_env(timeout=600)
    except docker.errors.DockerException as error:
        pytest.skip(f"no Docker engine answers: {error}")


@pytest.fixture(scope="module")
def address(engine, tmp_path_factory):
    base = os.environ.get("GRASPD_BASE_IMAGE")
    arguments = {"BASE_IMAGE": base, "PIP_NO_INDEX": "1"} if base else {}
    engine.images.build(path=str(ROOT), dockerfile="deploy/Dockerfile", tag=PROJECT, buildargs=arguments, forcerm=True)
    # Under a name of its own, so that the user's graspd image stays as it is.
    (own := tmp_path_factory.mktemp("compose") / "own.yml").write_text(
        "services:\n" + "".join(f"  {name}: {{image: {PROJECT}, pull_policy: never}}\n" for name in ("gateway", *NAMES))
    )
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    compose += ["--project-name", PROJECT, "-f", ROOT / "docker-compose.yml", "-f", own]
    environment = os.environ | {"GRASPD_PORT": str(port := free_port())}
    try:
        subprocess.run([*compose, "up", "--no-build", "--wait", "gateway"], env=environment, check=True, timeout=600)
        yield f"127.0.0.1:{port}"
    finally:
        subprocess.run([*compose, "down", "--volumes"], env=environment, check=True)
        engine.images.remove(PROJECT, noprune=True)


def containers(engine):
    found = engine.containers.list(filters={"label": f"com.docker.compose.project={PROJECT}"})
    return {each.labels["com.docker.compose.service"]: each for each in found}


def test_the_services_come_up_healthy_as_no_root_and_answer(engine, address, frame):
    running = containers(engine)
    assert {name: each.health for name, each in running.items()} == dict.fromkeys(("gateway", *NAMES), "healthy")
    assert running["grasp"].exec_run("id -u").output == b"10001\n"
    with Client(address) as client:
        assert client.plan(frame).grasps
        assert len(client.embed(SHEET)) == len(SHEET)
        assert client.goal(frame.color, frame.color, frame.world_from_camera, "grab red").shape == (4, 4)


def test_a_stopped_container_is_named_and_found_again(engine, address, frame):
    shape = containers(engine)["shape"]
    with Client(address) as client:
        right = summary(client.plan(frame))
        shape.stop()
        assert shape.wait()["StatusCode"] == 0
        with pytest.raises(Unavailable, match="the shape stage"):
            client.plan(frame)
        shape.start()
        assert summary(eventually(lambda: client.plan(frame))) == right

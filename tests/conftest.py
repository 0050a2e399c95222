import fcntl
import os
import secrets
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

from graspd import Client
from graspd_models.local import load_pipeline
from graspd_services.process import running_apart, running_server
from graspd_services.servicers import NAMES
from graspd_sim.physics.world import World
from graspd_sim.stacking.recording import record_attempt
from staging import NO_REALSENSE, PaperTable, photograph, set_table, skip_without_pybullet

os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On any system, this keeps Ray on loopback.
os.environ |= {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex()}  # Nothing is written to ~/.ray.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


def _skipping_what_needs_pybullet():
    try:
        return (yield)
    except ModuleNotFoundError as error:
        if error.name == "pybullet":
            skip_without_pybullet()
        raise


pytest_runtest_setup = pytest_runtest_call = pytest.hookimpl(wrapper=True)(_skipping_what_needs_pybullet)


# Slow files start first and quick ones last, so that the workers finish together.
FIRST = ["training", "search", "quality", "stacking", "cli", "real_work", "streams", "naming", "view", "cloth"]
LAST = ["security", "docs", "cameras", "files", "snapshots", "perception", "values"]


def pytest_configure(config):
    config.option.loadscopereorder = False  # Or xdist would start with the files that have the most tests.


def pytest_collection_modifyitems(items):
    places = {f"test_{name}": place for place, name in (*enumerate(FIRST, -len(FIRST)), *enumerate(LAST, 1))}
    items.sort(key=lambda item: places.get(item.path.stem, 0))


@pytest.fixture(scope="session", autouse=True)
def compiled_kernels():
    """A kernel that a process compiled can differ in its last bits from the same one loaded from the cache, and the
    tests compare processes exactly. So a server that is thrown away compiles them, while the other workers wait."""
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with running_server() as compiling:
            compiling.process.kill()


@pytest.fixture(scope="session")
def pipeline():
    return load_pipeline()


@pytest.fixture(scope="session")
def server():
    with running_server() as running:
        yield running


@pytest.fixture(scope="session")
def split_log(tmp_path_factory):
    return tmp_path_factory.mktemp("split") / "log"


@pytest.fixture(scope="session")
def split(split_log):
    """Every service apart."""
    with split_log.open("a") as log, running_apart(NAMES, "--log-level=info", stderr=log) as servers:
        yield servers
        for each in servers.values():  # Together, as each takes a second to stop.
            each.process.terminate()


@pytest.fixture(scope="module")
def client(server):
    """One for each file, as it remembers the failures that it reports."""
    with Client(server.address) as connected:
        yield connected


@pytest.fixture
def world():
    with World() as made:
        yield made


@pytest.fixture(scope="session")
def tabletop():
    """A frame of three standing objects, and its true labels."""
    if find_spec("pybullet") is None:
        return photograph(PaperTable())
    with World() as made:
        set_table(made)
        return photograph(made)


@pytest.fixture(scope="session")
def frame(tabletop):
    return tabletop[0]


@pytest.fixture(scope="session")
def outside_data():
    if "GRASPD_DATA" not in os.environ:
        pytest.skip("GRASPD_DATA does not name a folder of real frames and published objects")
    return Path(os.environ["GRASPD_DATA"])


@pytest.fixture(scope="session")
def rs():
    return pytest.importorskip("pyrealsense2", reason=NO_REALSENSE, exc_type=ImportError)


@pytest.fixture(scope="session")
def recorded_attempts(tmp_path_factory):
    folder = tmp_path_factory.mktemp("attempts")
    for number in range(2):
        record_attempt(folder, number, seed=0, toys=False)
    return folder

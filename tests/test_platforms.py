"""What each platform installs, and what it is told about the rest."""

import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest
from packaging.requirements import Requirement

from graspd_cli import how_to_install
from staging import PaperTable, photograph, set_table

EXTRAS = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]["optional-dependencies"]
LINUX, ARM_LINUX, MAC = ("linux", "x86_64"), ("linux", "aarch64"), ("darwin", "arm64")
# Of the packages that lack a wheel somewhere, the platforms that have one.
WHEELS = {"pybullet": (), "pyrealsense2": (LINUX,), "onnxruntime-gpu": (LINUX, ARM_LINUX)}


def installed(extras, platform):
    environment = {"sys_platform": platform[0], "platform_machine": platform[1]}
    names = set()
    for wanted in (Requirement(line) for extra in extras for line in EXTRAS[extra]):
        if wanted.marker is None or wanted.marker.evaluate(environment):
            names |= installed(wanted.extras, platform) if wanted.name == "graspd" else {wanted.name}
    return names


@pytest.mark.parametrize("platform", [LINUX, ARM_LINUX, MAC], ids="-".join)
def test_a_platform_gets_what_has_a_wheel_and_compiles_only_on_request(platform):
    with_wheels = {name for name, where in WHEELS.items() if platform in where}
    assert installed(EXTRAS.keys() - {"pybullet"}, platform) & WHEELS.keys() == with_wheels
    assert {"pybullet", "mujoco"} <= installed(["pybullet"], platform)
    assert "rosbags" in installed(["cameras"], platform)
    assert len(installed(["gpu"], platform) & {"onnxruntime", "onnxruntime-gpu"}) == 1


@pytest.mark.parametrize(
    ("module", "source", "advice"),
    [("pybullet", "sim", '".[cpu,pybullet]". That needs a C++'), ("pyrealsense2", "realsense", "build librealsense")],
)
def test_a_package_with_no_wheel_is_one_line_that_says_how_to_get_it(module, source, advice):
    program = f"import sys, graspd_cli; sys.modules.update({module}=None, pybullet_data=None); graspd_cli.main()"
    result = subprocess.run(
        [sys.executable, "-c", program, "check", "--source", source], capture_output=True, text=True
    )
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert advice in result.stderr


def test_training_is_told_to_add_pybullet_to_its_own_extra():
    assert '".[train,pybullet]"' in how_to_install("pybullet", "train")


def test_the_frame_that_tests_use_without_pybullet_is_the_one_they_use_with_it(world):
    set_table(world)
    (frame, labels), (other, other_labels) = photograph(world), photograph(PaperTable())
    assert np.isclose(frame.depth, other.depth, atol=0.0015).mean() > 0.995
    assert (labels == other_labels).mean() > 0.995

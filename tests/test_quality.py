"""Floors under the clutter benchmark, on procedural objects that training never saw, through a noisy camera.

The scenes are seeded, but physics magnifies a processor's last bits, so another machine plays other attempts. Each
floor therefore lies further below the usual rate than chance reaches.
"""

import json
from functools import cache

import pytest

from staging import graspd


@cache
def benchmark(scene, rounds, *options):
    result = graspd("benchmark", scene, "--setting", "noisy", "--rounds", rounds, "--seed", 0, "--json", *options)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


# In six runs with other planner seeds or instruction sets, piles scored 97 to 100 and 93 to 99, and bins 87 to 98
# and 90 to 97. Two early failures in a row end a round, and so can cost the bins a quarter of their objects.
@pytest.mark.parametrize(
    ("scene", "rounds", "success", "cleared"),
    [("pile", 20, 91, 85), pytest.param("bin", 4, 78, 65, marks=pytest.mark.slow)],
)
def test_clutter_is_cleared_as_well_as_ever(server, scene, rounds, success, cleared):
    scores = benchmark(scene, rounds, "--server", server.address)
    assert scores["gsr"]["percent"] >= success, scores["faults"]
    assert scores["dr"]["percent"] >= cleared, scores["faults"]


def test_graspd_beats_the_top_down_baseline(server):
    ours, baseline = benchmark("pile", 20, "--server", server.address), benchmark("pile", 5, "--planner", "top-down")
    assert ours["gsr"]["percent"] > baseline["gsr"]["percent"] > 0
    assert ours["dr"]["percent"] > baseline["dr"]["percent"] > 0

import json
import shutil

import numpy as np
import pytest
import trimesh
from PIL import Image

from graspd import Grasp, InvalidInput, Plan
from graspd.geometry import invert, make_pose, transform
from graspd_sim.benchmark.carries import Attempt, Round, count_outcomes, score
from graspd_sim.benchmark.clearing import Clearing, scanned_objects
from graspd_sim.benchmark.places import PLACES
from graspd_sim.benchmark.twin_files import read_twin
from graspd_sim.benchmark.twins import Twins, group_of
from graspd_sim.physics.items import Item, procedural_item, read_scan, read_urdf
from graspd_sim.physics.jaws import Jaws
from graspd_sim.physics.objects import HELD_OUT_OBJECTS
from graspd_sim.physics.solids import box, loft
from graspd_sim.scenes.props import BARE_TABLE
from graspd_sim.sensors.pinhole import INTRINSICS
from graspd_sim.sensors.stereo import render
from graspd_sim.sensors.views import orbit
from staging import graspd

WORLD_FROM_CAMERA = orbit(np.zeros(3), 0.55, 0.6, 1.0)
# Each one's corners, and how well twin.json says that it fits, in millimetres.
TWIN_OBJECTS = {
    "carton": (box((0.06, 0.04, 0.09), (-0.1, 0, 0.045)), 1.0),
    "can": (loft([(0.025, 0), (0.025, 0.1)]) + np.array([0.1, 0, 0]), 1.0),
    "ill_fitting": (box((0.06, 0.04, 0.06), (0, 0.13, 0.03)), 4.5),
    "dish_STAND_IN": (box((0.08, 0.08, 0.03), (0, -0.15, 0.015)), 1.0),
    "tiny": (box((0.02, 0.02, 0.02), (0, 0, 0.01)), 1.0),
}


class Scripted:
    """Always offers a grasp from above at one place in the world, or none; and keeps what it was asked."""

    def __init__(self, position=None, opening=0.08):
        self.position, self.opening, self.asked = position, opening, []

    def plan(self, frame, **options):
        self.asked.append((frame, options))
        if self.position is None:
            return Plan([], "nothing", "world", "franka_hand")
        pose = make_pose(np.diag([1, -1, -1]), self.position)
        if frame.world_from_camera is None:
            pose = invert(WORLD_FROM_CAMERA) @ pose
        return Plan([Grasp(pose, self.opening, 0.75, 1)], "", "world", "franka_hand")


def write_mesh(path, corners):
    part = Item.of("", [corners]).solid.parts[0]
    trimesh.Trimesh(part.vertices, part.faces).export(path)


@pytest.fixture(scope="module")
def twin_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("twins") / "own/0"
    folder.mkdir(parents=True)
    bodies = [(Item.of(name, [corners]).triangles, np.eye(4)) for name, (corners, _) in TWIN_OBJECTS.items()]
    depth, index, owners = render([BARE_TABLE, *bodies], WORLD_FROM_CAMERA)
    labels = np.append(owners, 0)[index].astype(np.uint8)
    Image.fromarray(np.rint(1000 * depth).astype(np.uint16)).save(folder / "depth.png")
    Image.fromarray(labels).save(folder / "label.png")
    objects = {}
    for label, (name, (corners, fit_mm)) in enumerate(TWIN_OBJECTS.items(), 1):
        write_mesh(folder / f"object_{label}.ply", transform(invert(WORLD_FROM_CAMERA), corners))
        objects[label] = {"name": name, "pixels": int((labels == label).sum()), "fit_mm": fit_mm}
    camera = {name: getattr(INTRINSICS, name) for name in ("fx", "fy", "cx", "cy")}
    truth = {"plane": WORLD_FROM_CAMERA[2].tolist(), "objects": objects}
    for name, content in (("camera", camera), ("twin", truth), ("pickable", [1, 2])):
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def test_graspd_keeps_its_floor_in_the_tote(client):
    """Rounding differs between CPUs, and heaps amplify it: eight runs a micron apart were 72 to 82% steady and cleared
    73 to 89%. Grasps 1 cm too shallow are 39% steady, and the ranking reversed 53%."""
    rounds = [Clearing(PLACES["tote"], seed=7).play(client, number) for number in range(6)]
    rates = score(rounds, "cleared")
    assert rates["steady"]["percent"] > 60
    assert rates["cleared"]["percent"] > 60


@pytest.mark.parametrize("name", PLACES)
def test_a_place_is_laid_with_all_its_objects_at_rest_inside_it(name):
    place = PLACES[name]
    items = [procedural_item(seed, 0.07) for seed in HELD_OUT_OBJECTS[::7][: place.objects]]
    world = place.lay(items, Jaws(), np.random.default_rng(0))
    centres = np.array([world.centre(index) for index in range(place.objects)])
    assert (abs(centres[:, :2]) < place.half_sides).all()
    assert 0 < centres[:, 2].min() < centres[:, 2].max() < 0.22
    world.step(0.2)
    assert np.allclose([world.centre(index) for index in range(place.objects)], centres, atol=0.002)


def test_the_planner_hears_only_of_its_failures_and_three_end_the_round():
    planner = Scripted((0, 0, 0.4))
    played = Clearing(PLACES["table"], keep_failures=True).play(planner, 0)
    assert [attempt.outcome for attempt in played.attempts] == ["dropped"] * 3
    assert (played.objects, played.taken, len(played.failures)) == (6, 0, 3)
    assert [{key: len(value) for key, value in options.items()} for _, options in planner.asked] == [
        {"avoid": count, "gripper": 1} for count in range(3)
    ]
    first, second, _ = (frame for frame, _ in planner.asked)
    assert np.array_equal(first.world_from_camera, second.world_from_camera)
    assert not np.array_equal(first.depth, second.depth)


def test_a_round_depends_only_on_its_seed_and_number():
    def first_depth(seed, number):
        planner = Scripted()
        assert Clearing(PLACES["table"], seed=seed).play(planner, number).empty_plans == 3
        return planner.asked[0][0].depth

    first, other_round, other_seed, again = (first_depth(*key) for key in ((0, 1), (0, 2), (1, 1), (0, 1)))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other_round)
    assert not np.array_equal(first, other_seed)


def test_rates_are_pooled_over_rounds():
    steady, two = Attempt(0.9, "steady", 0, ("a",), None, "hand"), Attempt(0.5, "two", 0, ("a", "b"), None, "hand")
    rounds = [
        Round("0", 5, 4, [steady] * 4),
        Round("1", 5, 5, [steady, two, two, two._replace(outcome="dropped")]),
    ] * 20
    rates = score(rounds, "cleared")
    assert [rate["percent"] for rate in rates.values()] == pytest.approx([62.5, 75, 90])
    assert all(rate["low"] < rate["percent"] < rate["high"] for rate in rates.values())
    assert count_outcomes(rounds) == {"steady": 100, "swung": 0, "dropped": 20, "two": 40, "crashed": 0}


def test_a_twin_clicks_what_shows_and_fits_and_credits_only_the_clicked_object(twin_folder):
    twin, planner = read_twin(twin_folder), Scripted((-0.1, 0, 0.07))
    played = Twins().play(planner, twin)
    assert [set(options) for _, options in planner.asked] == [{"target"}] * 2
    assert [twin.labels[options["target"][::-1]] for _, options in planner.asked] == [1, 2]
    assert [(attempt.outcome, attempt.arrived) for attempt in played.attempts] == [("steady", ("carton",))] * 2
    assert (played.taken, played.objects) == (1, 2)


def test_a_hand_that_goes_into_a_twins_mesh_crashes(twin_folder):
    played = Twins().play(Scripted((-0.1, 0, 0.07), opening=0.02), read_twin(twin_folder))
    assert {(attempt.outcome, attempt.crash[1]) for attempt in played.attempts} == {("crashed", "carton")}


def test_twins_are_grouped_by_their_folders():
    names = "ycbv/0050_000001", "rutgers_packed/00016", "rutgers_packed/00020"
    assert [group_of(name) for name in names] == ["tables", "packed", "heaps"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("twin.json", "{", "cannot read .*twin.json"),
        ("twin.json", "[]", "cannot read .*twin.json"),
        ("twin.json", '{"objects": {}}', "lacks 'plane'"),
        ("twin.json", '{"plane": [0, 0, 1, 1], "objects": {}}', "needs objects"),
        ("pickable.json", "3", "cannot read .*pickable.json"),
        ("object_2.ply", "not a mesh", "cannot read .*object_2.ply"),
        ("object_2.ply", None, "object_2.ply: No such file"),
    ],
)
def test_a_damaged_twin_is_refused_with_the_cause(twin_folder, tmp_path, name, content, cause):
    folder = shutil.copytree(twin_folder, tmp_path / "twin")
    (folder / name).unlink()
    if content:
        (folder / name).write_text(content)
    with pytest.raises(InvalidInput, match=cause):
        read_twin(folder)


def test_a_scanned_ring_keeps_its_hole(tmp_path):
    ring = trimesh.creation.annulus(0.03, 0.04, 0.02)
    ring.export(tmp_path / "ring.ply")
    assert read_scan(tmp_path / "ring.ply", "ring").volume == pytest.approx(ring.volume, rel=0.25)
    ring.apply_scale(1000).export(tmp_path / "ring.ply")
    with pytest.raises(InvalidInput, match="give metres"):
        read_scan(tmp_path / "ring.ply", "ring")


def test_a_urdf_keeps_its_convex_pieces_apart(world):
    seed = max(HELD_OUT_OBJECTS[:100], key=lambda seed: len(procedural_item(seed, 1).solid.parts))
    urdf, made = world.object_urdf(seed), procedural_item(seed, 1)
    assert len(read_urdf(urdf).solid.parts) == len(made.solid.parts) > 10
    assert read_urdf(urdf).volume == pytest.approx(made.volume, rel=0.01)
    scaled = urdf.with_name("scaled.urdf")
    scaled.write_text(urdf.read_text().replace("<mesh ", '<mesh scale="2 2 2" '))
    with pytest.raises(InvalidInput, match="no scale or origin"):
        read_urdf(scaled)


def test_the_command_replays_graspds_grasps_on_a_twin(twin_folder, server):
    done = graspd("benchmark", "twins", "--twins", twin_folder.parents[1], "--server", server.address, "--jobs", 1)
    assert "pickable objects carried steadily: 100.0% of 2" in done.stdout, done.stderr
    assert "pickable objects offered a grasp: 100.0% of 2" in done.stdout
    assert "outcomes: 2 steady, 0 swung, 0 dropped, 0 two, 0 crashed" in done.stdout


def test_the_command_takes_any_planner_and_draws_its_failures(tmp_path, monkeypatch):
    (tmp_path / "reckless.py").write_text(
        "import numpy as np, graspd\n"
        "class Planner:\n"
        "    def plan(self, frame, **options):\n"
        "        into_the_table = graspd.Grasp(np.diag([1, -1, -1, 1]), 0.08, 0.75, 1)\n"
        "        return graspd.Plan([into_the_table], '', 'world', 'franka_hand')\n"
    )
    monkeypatch.chdir(tmp_path)
    options = "--rounds", 1, "--jobs", 1, "--json", "--pictures", "failures"
    printed = json.loads(graspd("benchmark", "table", "--planner", "reckless:Planner", *options).stdout)
    assert printed["outcomes"] == {"steady": 0, "swung": 0, "dropped": 0, "two": 0, "crashed": 3}
    assert [printed[name]["percent"] for name in ("steady", "mean_score", "cleared")] == [0, 75, 0]
    pictures = sorted((tmp_path / "failures").iterdir())
    assert [path.name for path in pictures] == [f"000-0{number}-crashed.png" for number in (1, 2, 3)]
    assert (np.array(Image.open(pictures[0])) == (0, 230, 60)).all(2).sum() > 200, "the hand is drawn"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["tote", "--setting", "fixed"], "--setting: it does not apply to tote"),
        (["pile", "--pictures", "out"], "--pictures: it does not apply to pile"),
        (["twins"], "--twins: give the folder"),
        (["table", "--objects", "nowhere"], "no URDF files in"),
    ],
)
def test_the_command_refuses_what_it_cannot_do(arguments, cause):
    done = graspd("benchmark", *arguments)
    assert done.returncode == 1
    assert cause in done.stderr


def test_graspd_clears_tables_of_scanned_objects(outside_data, client):
    clearing = Clearing(PLACES["table"], scanned_objects(outside_data / "objects", "train"))
    assert score([clearing.play(client, number) for number in range(3)], "cleared")["cleared"]["percent"] > 70


def test_graspd_carries_objects_from_a_real_frame(outside_data, client):
    played = Twins().play(client, read_twin(outside_data / "twins/ycbv/0001_000001"))
    assert played.objects == 3
    assert played.taken >= 1

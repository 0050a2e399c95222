from dataclasses import replace

import numpy as np
import pytest

from graspd import Client, InvalidInput
from graspd.files import read_frame
from graspd_models.naming.matching import name_masks
from graspd_models.stages import NamedBox, Naming
from graspd_services.process import running_server
from staging import graspd


def test_without_the_model_a_name_says_how_to_add_it(client, frame):
    with pytest.raises(InvalidInput, match="graspd add-names"):
        client.plan(frame, target="cup")
    with pytest.raises(InvalidInput, match=r"^color"):
        client.detect(replace(frame, color=None), names=True)


def test_a_box_names_only_the_mask_that_it_fits():
    labels = np.zeros((50, 50), np.int32)
    labels[10:20, 10:20], labels[10:20, 21:30], labels[40:45, 40:45] = 1, 2, 3
    boxes = [NamedBox("dining table", np.array([0, 0, 100, 100])), NamedBox("cup", np.array([18, 20, 46, 41]))]
    assert name_masks(labels, Naming(boxes, []), stride=2) == {1: "cup"}


@pytest.fixture(scope="module")
def named(outside_data, server, tmp_path_factory):
    """A gateway whose detection service has the real pretrained model."""
    pytest.importorskip("transformers", reason="converting the naming model needs the names extra")
    models = tmp_path_factory.mktemp("models")
    added = graspd("add-names", "--out", models)
    if "cannot get" in added.stderr:
        pytest.skip("the model hub cannot be reached")
    assert added.returncode == 0, added.stderr
    with running_server("detection", "--models", str(models)) as detection:
        stages = f"--detection={detection.address}", f"--shape={server.address}", f"--grasp={server.address}"
        with running_server("gateway", *stages) as gateway, Client(gateway.address, timeout=60) as client:
            yield client


# Model-labelled: a (column, row) pixel on each mug, bottle and bowl.
@pytest.mark.parametrize(
    ("view", "things"),
    [
        ("sixdof/blue_mug", {"Mug": [(325, 270)]}),
        ("sixdof/mustard", {"bottle": [(417, 240)]}),
        ("ucn/00", {"cup": [(300, 262), (206, 210)], "bowl": [(232, 385), (422, 385)], "bottle": [(284, 115)]}),
        ("ucn/04", {"cup": [(466, 300)]}),
    ],
)
def test_real_objects_are_picked_out_by_name(named, outside_data, view, things):
    folder = outside_data / "frames" / view
    frame = read_frame(folder / "depth.png", folder / "camera.json", folder / "color.png")
    found = named.detect(frame, names=True)
    for name, pixels in things.items():
        coco = "cup" if name == "Mug" else name
        assert [found.names.get(found.labels[row, column]) for column, row in pixels] == [coco] * len(pixels)
        plan = named.plan(frame, target=name, min_score=0)
        assert {found.names[grasp.object_id] for grasp in plan.grasps} == {coco}
        assert "naming" in plan.timings
    assert named.plan(frame, target="giraffe").reason.startswith("no giraffe was found")
    with pytest.raises(InvalidInput, match=r"known: .*bottle"):
        named.plan(frame, target="widget")

"""Each shipped network's trainable weights are the served ones, and training can go on from them."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

from graspd_models.runtime.folder import Model
from graspd_sim.cloth.episodes import play
from graspd_sim.cloth.garments import KINDS, make_garment
from graspd_sim.physics.objects import TRAINING_OBJECTS
from graspd_sim.physics.world import World
from graspd_sim.scenes.layouts import make_layout
from graspd_sim.stacking.script import scripted_run

torch = pytest.importorskip("torch", reason="training needs the train extra")

from graspd_models.cloth.embedding.training import network as embedding  # noqa: E402
from graspd_models.cloth.embedding.training.samples import labelled_samples  # noqa: E402
from graspd_models.cloth.flow.training import network as flow  # noqa: E402
from graspd_models.cloth.flow.training import recipe as flow_recipe  # noqa: E402
from graspd_models.detection.training import samples as detection  # noqa: E402
from graspd_models.detection.training.joiner import Joiner, WithJoiner  # noqa: E402
from graspd_models.detection.training.loss import detection_loss  # noqa: E402
from graspd_models.detection.training.network import DetectionNetwork  # noqa: E402
from graspd_models.goal.training import network as goal  # noqa: E402
from graspd_models.goal.training.samples import simulated_samples  # noqa: E402
from graspd_models.grasp.cups.training.attempts import collect  # noqa: E402
from graspd_models.grasp.cups.training.network import CupNetwork  # noqa: E402
from graspd_models.grasp.cups.training.recipe import cup_loss  # noqa: E402
from graspd_models.grasp.jaws.encoding import INPUTS  # noqa: E402
from graspd_models.grasp.training.attempts import Collector, Variant  # noqa: E402
from graspd_models.grasp.training.loss import critic_loss  # noqa: E402
from graspd_models.grasp.training.network import CriticNetwork  # noqa: E402
from graspd_models.shape.training import supervised as shape  # noqa: E402
from graspd_models.shape.training.network import ShapeNetwork  # noqa: E402
from graspd_models.training import loop  # noqa: E402
from graspd_models.training.export import load_trainable  # noqa: E402

BATCH, STEPS, FINE_TUNING_RATE = 16, 3, 1e-4
NETWORKS = {
    "detection": lambda: WithJoiner(DetectionNetwork(), Joiner()),
    "shape": ShapeNetwork,
    "grasp": CriticNetwork,
    "cup": CupNetwork,
    "embedding": embedding.EmbeddingNetwork,
    "flow": flow.FlowNetwork,
    "goal": goal.GoalNetwork,
}
LOSSES = {
    "detection": detection_loss,
    "shape": lambda network, batch: shape.supervised_loss(
        network, SimpleNamespace(draw=lambda *_: batch), 0, np.random.default_rng(0)
    ),
    "grasp": lambda network, batch: critic_loss(network(*(batch[name] for name in INPUTS)), batch),
    "cup": cup_loss,
    "embedding": lambda network, batch: embedding.chart_loss(network, batch)[0],
    "flow": flow.labelled_loss,
    "goal": goal.goal_loss,
}
# Of the outputs' size. The cloth networks' weights are kept in half precision, and the detector serves in eight bits.
TOLERANCES = dict.fromkeys(NETWORKS, 1e-4) | {"embedding": 1e-2, "flow": 1e-2, "detection": 0.2}


@pytest.fixture(scope="module")
def batches():
    """Two batches for each network, of what its recipe trains on."""
    rng = np.random.default_rng(0)
    with World(solver_iterations=20) as world:
        layouts = [make_layout(world, TRAINING_OBJECTS, rng) for _ in range(8)]
    with World() as world:
        runs = [scripted_run(world, rng, toys=False)]
    episodes = [play(make_garment(kind, rng), rng) for kind in KINDS]

    def drawn(make):
        samples = []
        while len(samples) < BATCH:
            samples += make(rng)[:2]
        return {name: np.stack([each[name] for each in samples[:BATCH]]) for name in samples[0]}

    makers = {
        "detection": partial(detection.make_samples, layouts),
        "shape": partial(shape.make_samples, layouts, None),
        "embedding": partial(labelled_samples, episodes),
        "flow": partial(flow_recipe._samples, episodes),
        "goal": partial(simulated_samples, runs),
    }
    made = {name: [drawn(make), drawn(make)] for name, make in makers.items()}
    made["grasp"] = [Collector(None, None, (0,), Variant()).collect(layouts[index::4], index) for index in range(2)]
    made["cup"] = [collect(None, layouts[index::2], (0, index)) for index in range(2)]
    tensors = {name: list(map(as_tensors, both)) for name, both in made.items()}
    return tensors | {"detection": [detection.vary(batch, rng) for batch in tensors["detection"]]}


def as_tensors(batch):
    return {
        name: loop.on_device(values.astype(np.float32) if values.dtype.kind in "fb" else values)
        for name, values in batch.items()
    }


def shipped(name):
    load_trainable(network := NETWORKS[name](), Model(name))
    return network.to(loop.DEVICE).eval()


@pytest.mark.parametrize("name", NETWORKS)
def test_trainable_weights_give_the_served_outputs(name, batches):
    model = Model(name)
    inputs = {key: batches[name][0][key][:1] for key in model.input_names}
    if name == "detection":
        inputs["image"] = inputs["image"].permute(0, 3, 1, 2).contiguous()
    served = model(**{key: values.cpu().numpy() for key, values in inputs.items()})
    outputs = shipped(name).cpu()(*(values.cpu() for values in inputs.values()))
    assert served
    for ours, theirs in zip(outputs if isinstance(outputs, tuple) else [outputs], served, strict=True):
        assert ours.shape == theirs.shape
        assert np.linalg.norm(ours.detach().numpy() - theirs) < TOLERANCES[name] * np.linalg.norm(theirs)


@pytest.mark.parametrize("name", NETWORKS)
def test_training_from_them_keeps_what_they_know(name, batches, tmp_path, monkeypatch):
    """Batch norm that is right only for serving fails this: training normalises by each batch's own statistics."""
    monkeypatch.setattr(loop, "WARM_UP_STEPS", 1)
    torch.manual_seed(0)
    network, loss_of, (training, held_out) = shipped(name), LOSSES[name], batches[name]
    untrained = loss_of(NETWORKS[name]().to(loop.DEVICE).eval(), held_out).item()
    before = loss_of(network, held_out).item()
    loop.fit(network, lambda *_: loss_of(network, training), STEPS, FINE_TUNING_RATE, tmp_path / "tuned.pt", seed=0)
    served = loss_of(network, held_out).item()
    in_training = loss_of(network.train(), held_out).item()
    assert served != before
    assert max(served, in_training) - before < 0.1 * (untrained - before)

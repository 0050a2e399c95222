"""No cloud makes a cloth call cost more than its size, or outlast its deadline."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from graspd import DeadlineExceeded
from graspd.rpc.wire.cloth import encode_cloud
from graspd.v1 import embedding_pb2 as pb
from graspd_models.cloth.embedding import matching
from graspd_models.cloth.embedding.embedder import Embedder
from graspd_models.cloth.embedding.projection import CHUNK
from graspd_models.runtime.deadline import Deadline
from graspd_services.server.service import Context, Shelf
from graspd_services.servicers import embedding

SHEET = (np.random.default_rng(0).random((2 * CHUNK, 3)) * (0.4, 0.4, 0.003)).astype(np.float32)


@pytest.fixture(scope="module")
def shelf():
    return Shelf(None)


@pytest.mark.parametrize("jitter", [0, 1e-7, 1e-5])
def test_repeats_and_near_repeats_are_searched_once_and_still_found(monkeypatch, jitter):
    rng, searched = np.random.default_rng(0), []
    monkeypatch.setattr(matching, "KDTree", lambda rows, **options: searched.append(rows) or KDTree(rows, **options))
    places = rng.uniform(-1, 1, (4, 2))
    descriptors = (np.repeat(places, 5000, 0) + rng.normal(0, jitter, (20_000, 2))).astype(np.float32)
    rows, _ = matching.nearest(places, 0.1, descriptors, np.full(20_000, 0.1))
    assert list(rows // 5000) == [0, 1, 2, 3]
    assert len(searched[0]) <= (4 * 4 * matching.CROWD if jitter else 4)  # A place may straddle four cells.


def test_an_ordinary_cloud_is_searched_exactly_however_often_it_is_repeated(shelf):
    reading = shelf[Embedder].read(SHEET, "towel")
    descriptors, doubts = reading.guesses[0], reading.doubts[0]
    wanted = np.random.default_rng(1).uniform(-1, 1, (2000, 2))
    exact = KDTree(descriptors).query(wanted)[1]
    for copies in (1, 20):
        rows, _ = matching.nearest(wanted, 0.1, np.repeat(descriptors, copies, 0), np.repeat(doubts, copies))
        assert np.array_equal(rows, copies * exact)


class PassesAtLook(Deadline):
    def __init__(self, looks):
        super().__init__()
        self.looks = looks

    def remaining(self):
        self.looks -= 1
        if not self.looks:
            self.cancel()
        return super().remaining()


CLOUD = encode_cloud(SHEET, 0, "cloud")


@pytest.mark.parametrize(
    ("method", "request_", "passes"),
    [
        ("Embed", pb.EmbedRequest(cloud=CLOUD, model="towel"), 2),
        ("Locate", pb.LocateRequest(cloud=CLOUD, model="towel", marks=bytes(8)), 2),
        ("EstimateFlow", pb.EstimateFlowRequest(source=CLOUD, target=CLOUD), 1),
        ("Match", pb.MatchRequest(source=CLOUD, target=CLOUD, model="towel"), 5),
    ],
)
def test_each_pass_over_a_cloud_heeds_the_deadline_at_every_chunk(shelf, method, request_, passes):
    with pytest.raises(DeadlineExceeded):
        embedding.service(shelf).methods[method](request_, Context(PassesAtLook(3 * passes)))

"""What can be checked of GPU serving on a CPU."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest

from graspd_models.runtime import sessions
from graspd_models.runtime.batching import Batcher
from graspd_models.runtime.folder import Model
from graspd_models.scene.reduction import reduce_frame
from graspd_models.shape.crops import crop_objects
from staging import eventually, graspd


@pytest.mark.skipif(sessions.CUDA in sessions.onnxruntime.get_available_providers(), reason="CUDA may work here")
def test_asking_for_a_gpu_that_is_not_there_stops_the_server():
    result = graspd("serve", "goal", "--device", "cuda", "--port", 0, "--metrics-port", 0)
    assert result.returncode == 1
    assert "cuda needs the gpu extra" in result.stderr


def test_calls_that_wait_go_as_one_batch_and_each_gets_its_own_rows(pipeline, frame):
    scan, model, sizes, release = reduce_frame(frame), Model("shape"), [], Event()
    inputs = crop_objects(scan, pipeline.detection.detect(scan).labels).inputs
    parts = [{name: each[rows] for name, each in inputs.items()} for rows in ([0], [1, 2], [2], [0, 1, 2])]

    def run(batch):
        sizes.append(len(batch["anchors"]))
        release.wait()
        return model(**batch)

    batcher = Batcher(run)
    with ThreadPoolExecutor(4) as pool:
        answers = [pool.submit(batcher, parts[0])]
        eventually(lambda: sizes)
        answers += [pool.submit(batcher, part) for part in parts[1:]]
        eventually(lambda: sum(map(len, batcher._waiting.values())) == 3)
        release.set()
        for part, answer in zip(parts, answers, strict=True):
            np.testing.assert_allclose(answer.result()[0], model(**part)[0], atol=1e-5)
    assert sizes == [1, 6]


def test_a_failed_batch_raises_in_its_caller():
    with pytest.raises(ZeroDivisionError):
        Batcher(lambda _: 1 / 0)({"x": np.zeros((1, 2))})

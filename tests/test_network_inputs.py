"""The shipped weights suit only the inputs that they were trained on. A change of scale, sign, order or offset in
those raises no error, and training would follow it, so only stored values can show it."""

import numpy as np
import pytest

from network_inputs import BY_ROWS, GOLDEN, layout, sample, served

ADVICE = "if the change is meant, see Tests in CONTRIBUTING.md"
TOLERANCE = 0.002  # Inputs are of order one. They are stored as half floats, which are good to 0.0005.
# A point on the edge of a cell or a piece falls either side by its last bit. Without AVX and FMA, that changed 2 of
# the critic's 64 rows. A change to the code shows in many rows, or in the same column of several.
ROW_TOLERANCE, STRAY_SHARE, STRAYS_IN_ONE_COLUMN = 0.01, 0.25, 3


def stored(name):
    with np.load(GOLDEN / f"{name}.npz") as file:
        arrays = dict(file)
    assert layout(name, served()[name]) == arrays.pop("layout").tolist(), ADVICE
    return {key: values.astype(float) for key, values in arrays.items()}


@pytest.mark.parametrize("name", ["detection", "shape", "embedding", "flow", "goal"])
def test_a_network_is_given_what_it_was_trained_on(name):
    for key, expected in stored(name).items():
        given = sample(served()[name][key])
        # OpenCV rounds a shrunken image differently on some processors.
        rtol, atol = (0, 1) if given.dtype == np.uint8 else (TOLERANCE, TOLERANCE)
        np.testing.assert_allclose(given, expected, rtol, atol, err_msg=f"{key}: {ADVICE}")


@pytest.mark.parametrize("name", BY_ROWS)
def test_a_network_that_judges_candidates_is_given_what_it_was_trained_on(name):
    """Each stored row may be anywhere in the batch: one borderline candidate would shift all those after it."""
    for key, expected in stored(name).items():
        given = served()[name][key]
        gaps = [np.abs(given - row).reshape(len(given), -1) for row in expected]
        wrong = np.array([gap[gap.sum(1).argmin()] for gap in gaps]) > ROW_TOLERANCE
        assert wrong.any(1).mean() <= STRAY_SHARE, f"{key}: {ADVICE}"
        assert wrong.sum(0).max() <= STRAYS_IN_ONE_COLUMN, f"{key}: {ADVICE}"

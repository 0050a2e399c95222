"""Reading public data sets for a search, which needs no torch."""

import cv2
import numpy as np
import pytest

from graspd import InvalidInput
from graspd_models.search import data_sets


def test_cornell_rectangles_are_cropped_to_close_across_however_they_were_saved(tmp_path):
    image = np.zeros((120, 160, 3), np.uint8)
    image[55:65, 30:130] = 255
    for number in range(100, 180):
        cv2.imwrite(str(tmp_path / f"pcd0{number}r.png"), image)
        (tmp_path / f"pcd0{number}cpos.txt").write_text("70 40\n70 80\n90 80\n90 40\nNaN NaN\n1 2\n3 4\n5 6\n")
        (tmp_path / f"pcd0{number}cneg.txt").write_bytes(b"\xef\xbb\xbf60,50\r\n100,50\r\n100,70\r\n60,70\r\n\r\n")
    train = data_sets.cornell(tmp_path).train
    assert train.targets[:4].tolist() == [0, 1, 0, 1]
    along, across = train.inputs["image"][:2, 0]
    assert along[16].min() == across[:, 16].min() == 255
    (tmp_path / "pcd0100cpos.txt").write_text("70,5 40,5\n" * 4)
    with pytest.raises(InvalidInput, match="point for decimals"):
        data_sets.cornell(tmp_path)

"""The printed board, and its corners in an image."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from graspd.errors import InvalidInput
from graspd.geometry import Array

MIN_CORNERS = 8
MARKER_SHARE = 0.75
_DICTIONARIES = {
    name[5:]: getattr(cv2.aruco, name) for name in dir(cv2.aruco) if name[:5] == "DICT_" and name.isupper()
}


class Corners(NamedTuple):
    on_board: Array
    """N×3 metres."""
    pixels: Array


@dataclass(frozen=True)
class Board:
    """OpenCV's ChArUco pattern. The default fits on A4 and Letter paper."""

    columns: int = 7
    rows: int = 5
    square: float = 0.035
    marker: float | None = None
    dictionary: str = "4X4_50"

    def __post_init__(self) -> None:
        if not (min(self.columns, self.rows) >= 4 and max(self.columns, self.rows) <= 40):
            raise InvalidInput("board: expected 4 to 40 squares each way")
        if not 0.003 <= self.square <= 0.3 or not 0.3 * self.square < self._marker < self.square:
            raise InvalidInput("board: expected squares of 0.003 to 0.3 metres, and markers a little smaller")
        if self._name not in _DICTIONARIES:
            raise InvalidInput(f"board: no dictionary {self.dictionary!r:.40}; known: {', '.join(_DICTIONARIES)}")
        if len(self._pattern.getDictionary().bytesList) < self.columns * self.rows // 2:
            raise InvalidInput(f"board: the dictionary {self.dictionary} has too few markers for so many squares")

    def draw(self, pixels_per_square: int) -> Array:
        """Grey, with no margin."""
        return self._pattern.generateImage((self.columns * pixels_per_square, self.rows * pixels_per_square))

    def find(self, color: Array) -> Corners | None:
        """None where too little of the board is seen to fix its pose."""
        grey = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
        pixels, ids, *_ = cv2.aruco.CharucoDetector(self._pattern).detectBoard(grey)
        if ids is None or len(ids) < MIN_CORNERS or self._pattern.checkCharucoCornersCollinear(ids):
            return None
        # The detector's own pixel centres have been half a pixel off in some releases; these are at whole coordinates.
        stop = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 0.001)
        pixels = cv2.cornerSubPix(grey, pixels.reshape(-1, 1, 2), (3, 3), (-1, -1), stop)
        return Corners(
            np.array(self._pattern.getChessboardCorners(), float)[ids.ravel().astype(int)], pixels[:, 0].astype(float)
        )

    @property
    def _marker(self) -> float:
        return MARKER_SHARE * self.square if self.marker is None else self.marker

    @property
    def _name(self) -> str:
        return self.dictionary.upper().removeprefix("DICT_")

    @cached_property
    def _pattern(self) -> cv2.aruco.CharucoBoard:
        markers = cv2.aruco.getPredefinedDictionary(_DICTIONARIES[self._name])
        return cv2.aruco.CharucoBoard((self.columns, self.rows), self.square, self._marker, markers)

"""The part of a scene that is more than bare table. The network's time goes with the area that it reads."""

from graspd.geometry import Array
from graspd_kernels import kernel
from graspd_models.detection.features import BLOCK
from graspd_models.scene.lids import MAX_DROP, MIN_DROP
from graspd_models.scene.scan import Scan

RAISED = 0.003
MARGIN = 32  # Pixels of table around the objects, by which the network tells them from walls.


def busy_window(scan: Scan) -> tuple[slice, slice]:
    """Rows and columns, in whole blocks; all of them where nothing stands out, as the plane may be a layer of lids."""
    top, bottom, left, right = _bounds(scan.points, scan.depth)
    if top > bottom:
        return slice(0, None), slice(0, None)
    rows, columns = (
        slice(max(low - MARGIN, 0) // BLOCK * BLOCK, -(-(high + MARGIN) // BLOCK) * BLOCK)
        for low, high in ((top, bottom), (left, right))
    )
    return rows, columns


@kernel
def _bounds(points: Array, depth: Array) -> tuple[int, int, int, int]:
    """Of the places where three pixels in a line are above the plane or a little below it. Fewer are noise."""
    top, bottom, left, right = len(depth), -1, depth.shape[1], -1
    for row in range(0, len(depth), 2):
        run = 0
        for column in range(depth.shape[1]):
            height = points[row, column, 2]
            run = run + 1 if depth[row, column] > 0 and (height > RAISED or -MAX_DROP < height < -MIN_DROP) else 0
            if run >= 3:
                top, bottom, left, right = min(top, row), row, min(left, column), max(right, column)
    return top, bottom, left, right

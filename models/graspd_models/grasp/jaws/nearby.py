"""The obstacles that are near the hand."""

from graspd.geometry import Array
from graspd_kernels import fast_kernel
from graspd_models.collision.obstacles import Nearby, Obstacles
from graspd_models.collision.points import Metres, to_grasp_frame
from graspd_models.grasp.jaws.hand import Hand, palm_distance


@fast_kernel
def find_nearby(obstacles: Obstacles, hand: Hand, pose: Array, margin: Metres, nearby: Nearby) -> int:
    """Fill `nearby` with the points, in the grasp frame, of cells within `margin` of the hand at any opening."""
    starts, radii, gaps = obstacles.starts, obstacles.radii, nearby.gaps
    to_grasp_frame(pose, obstacles.centres, 0, len(radii), nearby.centres, 0)
    xs, ys, zs = nearby.centres[0], nearby.centres[1], nearby.centres[2]
    for cell in range(len(radii)):
        x, y, z = xs[cell], ys[cell], zs[cell]
        jaws = max(
            max(abs(x) - hand.finger_x, abs(y) - hand.half_opening - hand.base_thickness),
            max(z - hand.tip, hand.back - z),
        )
        gaps[cell] = min(jaws, palm_distance(hand, x, y, z)) - radii[cell]
    count, cell = 0, 0
    while cell < len(radii):
        first = cell
        while cell < len(radii) and gaps[cell] < margin:
            cell += 1
        if cell > first:
            start, stop = starts[first], starts[cell]
            to_grasp_frame(pose, obstacles.points, start, stop, nearby.points, count)
            source, target = obstacles.owners[start:stop], nearby.owners[count:]
            for i in range(len(source)):
                target[i] = source[i]
            count += stop - start
        cell += 1
    return count

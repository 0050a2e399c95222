"""The obstacles that are near the hand."""

from graspd.geometry import Array
from graspd_kernels import fast_kernel
from graspd_models.collision.obstacles import Nearby, Obstacles, gather
from graspd_models.collision.points import Metres, to_grasp_frame
from graspd_models.grasp.jaws.hand import Hand, palm_distance


@fast_kernel
def find_nearby(obstacles: Obstacles, hand: Hand, pose: Array, margin: Metres, nearby: Nearby) -> int:
    """Fill `nearby` with the points, in the grasp frame, of cells within `margin` of the hand at any opening."""
    radii, gaps = obstacles.radii, nearby.gaps
    to_grasp_frame(pose, obstacles.centres, 0, len(radii), nearby.centres, 0)
    xs, ys, zs = nearby.centres[0], nearby.centres[1], nearby.centres[2]
    for cell in range(len(radii)):
        x, y, z = xs[cell], ys[cell], zs[cell]
        jaws = max(
            max(abs(x) - hand.finger_x, abs(y) - hand.half_opening - hand.base_thickness),
            max(z - hand.tip, hand.back - z),
        )
        gaps[cell] = min(jaws, palm_distance(hand, x, y, z)) - radii[cell]
    return gather(obstacles, pose, margin, nearby)

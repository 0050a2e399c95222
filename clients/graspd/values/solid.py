"""The space that a parallel gripper fills. Collision checks, simulated hands and pictures all take it from here."""

from dataclasses import dataclass

import numpy as np

from graspd.geometry import Array

_MIRROR = np.array([1, -1, 1])
_SLICES = np.array([0.6, 0.3, 0.12, 0])  # Shares of the taper, behind the tip. Beside a wall, the tip counts most.
STROKE = 0.04  # Metres of a sketch's last stroke, which shows the approach.


def corners_of(boxes: Array) -> Array:
    """K×8×3, of K×2×3 boxes."""
    corners: Array = boxes[:, list(np.ndindex(2, 2, 2)), [0, 1, 2]]
    return corners


@dataclass(frozen=True, eq=False)
class JawSolid:
    """In the grasp frame, where +z is the approach and y the closing axis. A box is its low and high corners."""

    body: Array
    """K×2×3 boxes that stay put as the fingers move: the palm, and then any others."""
    finger_half_width: float
    """Along x."""
    profile: Array
    """3×2, a closed finger's outer side as (z, thickness along y): at the palm, where its taper begins, at its tip."""
    max_opening: float
    tip_advance: float
    """How far the fingertips move along +z from fully open to closed."""

    @property
    def palm(self) -> Array:
        box: Array = self.body[0]
        return box

    @property
    def extras(self) -> Array:
        return self.body[1:]

    @property
    def envelope(self) -> Array:
        """K×2×3 boxes that hold it at any opening."""
        (face, thickness), _, (tip, _) = self.profile
        half = self.finger_half_width, self.max_opening / 2 + thickness
        return np.array([[(-half[0], -half[1], face), (*half, tip)], *self.body])

    @property
    def mouth(self) -> tuple[float, float]:
        """The z of the middle of where it meets an object, and how far that spreads."""
        return self.tip_at(self.max_opening), self.max_opening / 2

    @property
    def palm_face(self) -> float:
        """Its z; negative, as the palm is behind the TCP."""
        return float(self.palm[1, 2])

    @property
    def taper(self) -> float:
        """Thickness that a finger gains for each metre behind its tip."""
        _, (knuckle, base_thickness), (tip, tip_thickness) = self.profile
        return float((base_thickness - tip_thickness) / (tip - knuckle))

    @property
    def thinning_advance(self) -> float:
        """As much of `tip_advance` as leaves the open fingers' outer sides outside all that they sweep in closing."""
        return float(min(self.tip_advance, self.max_opening / (4 * max(self.taper, 1e-6))))

    def tip_at(self, opening: float) -> float:
        """The z of the fingertips."""
        return float(self.profile_at(opening)[-1, 0])

    def profile_at(self, opening: float) -> Array:
        """`profile`, with the taper drawn back towards the palm as the fingers open."""
        profile = self.profile.copy()
        profile[1:, 0] -= self.tip_advance * (opening / self.max_opening) ** 2  # A linkage moves on an arc.
        if profile[1, 0] < profile[0, 0]:  # The taper now begins inside the palm.
            profile[:2] = profile[0, 0], np.interp(profile[0, 0], *profile[1:].T)
        return profile

    def fingers(self, opening: float) -> Array:
        """2×10×3: the corners of each convex finger, that on +y first."""
        root, knuckle, tip = self.profile_at(opening)
        outline = [(tip[0], 0), tip, knuckle, root, (root[0], 0)]
        finger = np.array([(x * self.finger_half_width, opening / 2 + y, z) for x in (-1, 1) for z, y in outline])
        return np.array([finger, finger * _MIRROR])

    def parts(self, opening: float) -> list[Array]:
        """The corners of each convex part: the two fingers, the palm, and any other boxes."""
        return [*self.fingers(opening), *corners_of(self.body)]

    def sketch(self, opening: float) -> Array:
        """N×2×3 strokes: the fingers, the palm's face, and the way back."""
        half, tip, face = opening / 2, self.tip_at(opening), self.palm_face
        fingers = [((0, side, tip), (0, side, face)) for side in (-half, half)]
        return np.array([*fingers, ((0, -half, face), (0, half, face)), ((0, 0, face), (0, 0, face - STROKE))])

    def bounding_boxes(self, inner: Array, half_opening: Array) -> Array:
        """N×K×2×3 float32 boxes that hold the whole gripper at each of N half openings, wherever its tips are.

        Each finger takes several, so that its taper is followed. They reach in as far as `inner` from the middle.
        """
        (face, _), (knuckle, _), (tip, _) = self.profile
        edges = np.append(face, tip - (tip - knuckle) * _SLICES)
        backs, count = edges[:-1], len(_SLICES)
        drawn_back = self.thinning_advance * (2 * half_opening[:, None] / self.max_opening) ** 2
        boxes = np.empty((len(half_opening), 2 * count + len(self.body), 2, 3), np.float32)
        finger = boxes[:, :count]
        finger[..., 0] = -self.finger_half_width, self.finger_half_width
        finger[..., 0, 1] = inner[:, None]
        finger[..., 1, 1] = half_opening[:, None] + np.interp(backs + drawn_back, *self.profile.T)
        finger[..., 0, 2], finger[..., 1, 2] = backs, edges[1:]
        boxes[:, count : 2 * count] = finger
        boxes[:, count : 2 * count, :, 1] = -finger[..., ::-1, 1]
        boxes[:, 2 * count :] = self.body
        return boxes

    def radius(self) -> float:
        """How far from the TCP the body reaches, with the palm widened to the open fingers."""
        corners = np.abs(self.body).max(1)
        corners[0, 1] = max(corners[0, 1], self.max_opening / 2 + self.profile[0, 1])
        return float(np.linalg.norm(corners, axis=1).max())

    def contains(self, points: Array, opening: float) -> Array:
        """Which of N×3 points are inside any part."""
        x, y, z = abs(points[:, 0]), abs(points[:, 1]) - opening / 2, points[:, 2]
        heights, thicknesses = self.profile_at(opening).T
        inside: Array = (x < self.finger_half_width) & (z >= heights[0]) & (z < heights[-1])
        inside &= (y > 0) & (y < np.interp(z, heights, thicknesses))
        for low, high in self.body:
            inside |= ((points > low) & (points < high)).all(1)
        return inside

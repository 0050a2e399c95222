"""One garment on a table at z = 0, with hands that hold its vertices."""

from collections.abc import Callable, Iterator

import mujoco
import numpy as np

from graspd.geometry import Array
from graspd_sim.cloth.garments import Garment

FRAME_SECONDS, STEPS_PER_FRAME, STEPS_PER_MOVE = 0.1, 20, 2
KILOGRAMS_PER_SQUARE_METRE = 0.5

_MODEL = """<mujoco>
<option timestep="{step}" solver="CG" iterations="20" tolerance="1e-5" jacobian="sparse"/><size memory="64M"/>
<worldbody><geom type="plane" size="3 3 .1" friction="{friction}"/>
<flexcomp name="cloth" type="direct" dim="2" point="{points}" element="{triangles}" radius="{radius}" mass="{mass}">
<edge equality="true" solref="0.01 1"/><contact selfcollide="auto" friction="{friction}" solref="0.01 1"/>
<elasticity young="{young}" poisson="0" thickness="0.002" elastic2d="bend"/></flexcomp></worldbody>
<equality>{holds}</equality></mujoco>"""
_HOLD = """<connect name="hold{0}" body1="cloth_{0}" anchor="0 0 0" active="false"
solref="0.01 1" solimp=".99 .999 .001"/>"""


class ClothWorld:
    def __init__(self, garment: Garment, yaw: float = 0.0, friction: float = 0.8) -> None:
        self.garment, turn = garment, np.array([[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0]])
        points = garment.flat @ turn + (0, 0, garment.thickness / 2)
        self._model = mujoco.MjModel.from_xml_string(
            _MODEL.format(
                step=FRAME_SECONDS / STEPS_PER_FRAME,
                friction=friction,
                points=" ".join(map(str, points.ravel())),
                triangles=" ".join(map(str, garment.triangles.ravel())),
                radius=garment.thickness / 2,
                mass=KILOGRAMS_PER_SQUARE_METRE * np.ptp(garment.flat, axis=0).prod(),
                young=1e5 * garment.stiffness * (garment.size / 0.4) ** 3,  # So that every size drapes alike.
                holds="".join(map(_HOLD.format, range(len(points)))),
            )
        )
        self._data, self._first_hold = mujoco.MjData(self._model), self._model.equality("hold0").id
        mujoco.mj_forward(self._model, self._data)

    @property
    def vertices(self) -> Array:
        return np.array(self._data.flexvert_xpos)

    def carry(self, held: Array, path: Callable[[float], Array], seconds: float) -> Iterator[Array]:
        """Take the `held` vertices along `path`, from 0 to 1, and let go. Yields all vertices at each frame."""
        holds, frames = self._first_hold + held, max(round(seconds / FRAME_SECONDS), 1)
        self._data.eq_active[holds] = True
        moves = np.linspace(0, 1, 1 + frames * STEPS_PER_FRAME // STEPS_PER_MOVE)[1:]
        for shares in moves.reshape(frames, -1):
            for share in shares:
                self._model.eq_data[holds, 3:6] = path(share)
                mujoco.mj_step(self._model, self._data, STEPS_PER_MOVE)
            yield self.vertices
        self._data.eq_active[holds] = False

    def rest(self, seconds: float) -> Iterator[Array]:
        return self.carry(np.zeros(0, int), lambda _: np.zeros(3), seconds)

    def move(self, held: Array, ends: Array, arc: float, seconds: float) -> Iterator[Array]:
        """`carry` in an arc this high, easing in and out."""
        starts = self.vertices[held]

        def path(share: float) -> Array:
            eased = share * share * (3 - 2 * share)
            places: Array = starts + eased * (ends - starts) + (0, 0, arc * np.sin(np.pi * eased))
            return places

        return self.carry(held, path, seconds)

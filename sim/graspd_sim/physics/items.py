"""Loose objects as MuJoCo and a camera need them, from a seed, a URDF or a mesh file."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import trimesh
import vhacdx
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import QhullError

from graspd.errors import InvalidInput
from graspd.files.reading import reading
from graspd.geometry import Array
from graspd_sim.physics.objects import graspable_scale, kind_of, make_object
from graspd_sim.physics.solids import Solid

LIGHTEST, HEAVIEST = 0.02, 1.0  # Kilograms.
LONGEST = 1.0  # Metres. A longer mesh is in millimetres.
NEARLY_CONVEX = 0.9  # Of its hull's volume. Scanned cartons pass; bottles, mugs and bananas do not.
VHACD = {"maxConvexHulls": 32, "resolution": 100_000, "minimumVolumePercentErrorAllowed": 2, "maxRecursionDepth": 7}


@dataclass(frozen=True, eq=False)
class Item:
    name: str
    solid: Solid
    """What collides."""
    triangles: Array
    """What a camera sees: N×3×3, facing outward."""

    @classmethod
    def of(cls, name: str, point_sets: list[Array]) -> Item:
        solid = Solid(point_sets)
        return cls(name, solid, solid.triangles)

    @cached_property
    def vertices(self) -> Array:
        return np.concatenate([part.vertices for part in self.solid.parts])

    @cached_property
    def volume(self) -> float:
        return sum(part.volume for part in self.solid.parts)

    @cached_property
    def centre(self) -> Array:
        """Of its volume."""
        tetrahedra = np.linalg.det(corners := self.solid.triangles.astype(float))  # Each face's, with the origin.
        centre: Array = tetrahedra @ corners.sum(1) / (4 * tetrahedra.sum())
        return centre

    def mass(self, density: float) -> float:
        return float(np.clip(density * self.volume, LIGHTEST, HEAVIEST))


@cache
def procedural_item(seed: int, width: float) -> Item:
    """Shrunk, if need be, to `width` across its middle dimension."""
    scale = graspable_scale(seed, width, standing=False)
    return Item.of(f"{kind_of(seed)} {seed}", [part.vertices * scale for part in make_object(seed).parts])


@cache
def read_urdf(path: Path) -> Item:
    """One link with a visual mesh and a collision mesh of convex pieces, as in the published object sets."""
    with reading(path, "objects", QhullError):
        robot = ElementTree.parse(path).getroot()
        visual, collision = (_read_mesh(_mesh_path(robot, role, path)) for role in ("visual", "collision"))
        solid = Solid([piece.vertices for piece in _pieces(collision)])
        return Item(path.stem, solid, np.asarray(visual.triangles, np.float32))


def read_scan(path: Path, name: str) -> Item:
    """Any mesh. Each connected piece that is far from convex is split into convex parts."""
    with reading(path, "mesh", QhullError):
        mesh = _read_mesh(path)
        solid = Solid([points for piece in _pieces(mesh) for points in _convex_parts(piece)])
        return Item(name, solid, np.asarray(mesh.triangles, np.float32))


def _mesh_path(robot: ElementTree.Element, role: str, urdf: Path) -> Path:
    meshes = robot.findall(f"link/{role}/geometry/mesh[@filename]")
    if len(meshes) != 1 or "scale" in meshes[0].attrib or robot.find(f"link/{role}/origin") is not None:
        raise InvalidInput(f"objects: {urdf} must have one {role} mesh, with no scale or origin")
    return urdf.parent / meshes[0].attrib["filename"]


def _read_mesh(path: Path) -> trimesh.Trimesh:
    with reading(path, "mesh", IndexError), path.open("rb") as file:
        # Merging vertices would join convex pieces that touch.
        mesh = trimesh.load_mesh(file, path.suffix[1:], process=False)
    if not len(mesh.faces):
        raise InvalidInput(f"mesh: {path} has no faces")
    if not mesh.extents.max() < LONGEST:
        raise InvalidInput(f"mesh: {path} is {mesh.extents.max():g} m long; give metres")
    return mesh


def _pieces(mesh: trimesh.Trimesh) -> list[trimesh.Trimesh]:
    """Joined by vertices: `mesh.split` would part a scan's stray faces from it."""
    links = coo_array((np.ones(len(mesh.edges)), mesh.edges.T), shape=(len(mesh.vertices),) * 2)
    piece_of_face = connected_components(links, directed=False)[1][mesh.faces[:, 0]]
    pieces = []
    for piece in np.unique(piece_of_face):
        used, faces = np.unique(mesh.faces[piece_of_face == piece], return_inverse=True)
        pieces.append(trimesh.Trimesh(mesh.vertices[used], faces.reshape(-1, 3), process=False))
    return pieces


def _convex_parts(piece: trimesh.Trimesh) -> list[Array]:
    if piece.volume > NEARLY_CONVEX * piece.convex_hull.volume:
        return [np.array(piece.vertices)]
    faces = np.insert(piece.faces, 0, 3, axis=1).ravel()  # Each is preceded by its number of corners.
    return [points for points, _ in vhacdx.compute_vhacd(piece.vertices, faces, asyncACD=False, **VHACD)]

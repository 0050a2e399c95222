"""What a link is made of: meshes, wherever they are kept, and primitives."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import numpy as np
import trimesh

from graspd.errors import InvalidInput
from graspd.geometry import Array, transform
from graspd.values.arm import LONGEST_LINK
from graspd.values.urdf.tree import about, numbers, origin_of

MAX_MESH_BYTES, MAX_PIECES = 256 << 20, 256
OUTSIDE = 1.02  # A polygon's corners must stand this far out for its sides to hold a circle.


@dataclass(frozen=True)
class Meshes:
    folder: Path
    """The URDF's."""
    packages: Mapping[str, Path | str]

    def pieces_of(self, link: Element) -> list[Array]:
        """The corners of each, in the link's frame. Only a link with no collision geometry is known by its looks."""
        elements = link.findall("collision") or link.findall("visual")
        if len(elements) > MAX_PIECES:
            raise InvalidInput(f"{about(link)}: it has over {MAX_PIECES} pieces")
        return [transform(origin_of(each, about(link)), self._corners(each, about(link))) for each in elements]

    def _corners(self, element: Element, what: str) -> Array:
        shape = element.find("geometry/*")
        if shape is None:
            raise InvalidInput(f"{what}: its <{element.tag}> has no geometry")

        def given(name: str, count: int = 1, default: str = "") -> Array:
            return numbers(shape.get(name, default), count, f"{what}: {shape.tag} {name}")

        match shape.tag:
            case "box":
                corners = trimesh.creation.box().vertices * given("size", 3)
            case "sphere":
                corners = trimesh.creation.icosphere(2).vertices * OUTSIDE * given("radius")
            case "cylinder":
                scale = (*(OUTSIDE * given("radius")).repeat(2), *given("length"))
                corners = trimesh.creation.cylinder(radius=1, height=1).vertices * scale
            case "mesh":
                what = f'{what}: mesh "{shape.get("filename", ""):.256}"'
                corners = self._vertices(shape.get("filename", "").strip(), what) * given("scale", 3, "1 1 1")
            case _:
                raise InvalidInput(f"{what}: no geometry <{shape.tag:.64}>; known: box, cylinder, sphere, mesh")
        if not (extent := np.abs(corners).max()) < LONGEST_LINK:
            raise InvalidInput(
                f'{what}: it reaches {extent:g} m; if that is millimetres, give scale="0.001 0.001 0.001"'
            )
        return np.array(corners)

    def _vertices(self, name: str, what: str) -> Array:
        try:
            path = next((place for place in self._places(name.replace("\\", "/")) if place.is_file()), None)
            if path is None:
                raise ValueError(
                    "no such file" + "; give its package's folder in packages" * name.startswith("package:")
                )
            if path.stat().st_size > MAX_MESH_BYTES:
                raise ValueError(f"it is over {MAX_MESH_BYTES >> 20} MiB")
            with path.open("rb") as file:
                scene = trimesh.load_scene(file, path.suffix[1:].lower(), process=False)
            mesh = (scene.convert_units("m") if scene.units else scene).to_mesh()
        except Exception as error:  # Each format's parser has faults of its own.
            raise InvalidInput(f"{what}: {getattr(error, 'strerror', None) or error}") from None
        if not len(mesh.faces):
            raise InvalidInput(f"{what}: it has no faces")
        return np.array(mesh.vertices)

    def _places(self, name: str) -> Iterator[Path]:
        if not name.startswith("package://"):
            yield self.folder / (unquote(name[len("file://") :]) if name.startswith("file://") else name)
            return
        package, _, rest = name.removeprefix("package://").partition("/")
        if package in self.packages:
            yield Path(self.packages[package], rest)
            return
        above = [self.folder, *self.folder.parents]
        installed = [Path(prefix, "share") for prefix in _paths_in("AMENT_PREFIX_PATH")] + _paths_in("ROS_PACKAGE_PATH")
        yield from (root / package / rest for root in above + installed)
        # A package is often unpacked under another name.
        yield from (root / rest for root in above[:3])


def _paths_in(variable: str) -> list[Path]:
    return [Path(each) for each in os.environ.get(variable, "").split(os.pathsep) if each]

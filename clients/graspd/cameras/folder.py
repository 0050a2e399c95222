"""Saved frames, in the order of their names. This module needs the `cpu` extra."""

import re
from pathlib import Path

from graspd.errors import EndOfFrames, InvalidInput
from graspd.files import read_frame
from graspd.files.images import COLOR_SUFFIXES, DEPTH_SUFFIXES
from graspd.files.reading import by_number
from graspd.values.frame import Frame

MAX_NESTING = 3
_CAMERA_FILE = re.compile(r".*(camera|intrinsics).*\.(json|ya?ml|xml|txt)|.*\.intr|meta\.mat")


class Folder:
    """Each PCD, and each image with "depth" in its path, is a frame. Its colour has "color" or "rgb" there instead.

    Args:
        camera: The camera file for every frame. Otherwise it is the one beside each, or in a folder above.
    """

    def __init__(
        self,
        path: Path | str,
        camera: Path | str | None = None,
        depth_scale: float | None = None,
        rectified: bool = False,
    ) -> None:
        self._root, self._camera, self._options = Path(path), camera, (depth_scale, rectified)
        files = [file for levels in range(MAX_NESTING) for file in self._root.glob("[!.]*/" * levels + "[!.]*")]
        self._named = {file.relative_to(self._root).as_posix().lower(): file for file in files}
        self._cameras: dict[Path, list[Path]] = {}
        for file in filter(lambda file: _CAMERA_FILE.fullmatch(file.name.lower()), files):
            self._cameras.setdefault(file.parent, []).append(file)
        images = [name for name in self._named if "depth" in name and name.endswith(DEPTH_SUFFIXES)]
        self._names = sorted(images or [name for name in self._named if name.endswith(".pcd")], key=by_number)
        if not self._names:
            raise InvalidInput(f'source: {path} holds no PCD file, and no image with "depth" in its name or its folder')
        self._next = 0

    def __len__(self) -> int:
        return len(self._names)

    def read(self) -> Frame:
        if self._next == len(self):
            raise EndOfFrames(f"source: {self._root} has no more frames")
        name, self._next = self._names[self._next], self._next + 1
        depth, stem = self._named[name], name.rpartition(".")[0]
        guesses = (stem.replace("depth", word) + end for word in ("color", "rgb", "colour") for end in COLOR_SUFFIXES)
        color = next((self._named[guess] for guess in guesses if guess in self._named and guess != name), None)
        return read_frame(depth, self._camera or self._camera_for(depth), color, *self._options)

    def _camera_for(self, depth: Path) -> Path | None:
        found = next((self._cameras[folder] for folder in depth.parents if folder in self._cameras), [])
        if len(found) > 1:
            raise InvalidInput(f"camera: {found[0].parent} has {len(found)} camera files; name the depth's")
        return found[0] if found else None

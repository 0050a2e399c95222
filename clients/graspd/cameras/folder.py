"""Saved frames, in the order of their names. This module needs the `cpu` extra."""

import re
from functools import partial
from pathlib import Path

from graspd.errors import EndOfFrames, InvalidInput
from graspd.files import read_frame
from graspd.files.images import COLOR_SUFFIXES, DEPTH_SUFFIXES
from graspd.files.reading import by_number
from graspd.values.frame import Frame

MAX_NESTING = 3
_CAMERA_FILE = re.compile(r".*(camera|intrinsics).*\.(json|ya?ml|xml|txt)|.*\.intr|meta\.mat")
_MATRIX_FILE = re.compile(r"(camk|k|camera|camera_?matrix|.*intrinsics?.*)\.np[yz]|(cam_?)?k\.txt")
_CLOUD_FILES = (r".*\.pcd", r".*\.ply", r".*(cloud|points|xyz).*\.np[yz]")


class Folder:
    """Each image with "depth" in its path, or else each cloud, is a frame. Its colour has "color" or "rgb" there.

    Args:
        camera: The camera file for every frame. Otherwise it is the one beside each, or in a folder above.

    The other arguments are `read_frame`'s.
    """

    def __init__(
        self,
        path: Path | str,
        camera: Path | str | None = None,
        depth_scale: float | None = None,
        rectified: bool = False,
        *,
        ray_depth: bool = False,
        depth_buffer: tuple[float, float] | None = None,
        cloud_in_world: bool = False,
    ) -> None:
        self._root, self._camera = Path(path), camera
        self._read = partial(
            read_frame,
            depth_scale=depth_scale,
            rectified=rectified,
            ray_depth=ray_depth,
            depth_buffer=depth_buffer,
            cloud_in_world=cloud_in_world,
        )
        files = [file for levels in range(MAX_NESTING) for file in self._root.glob("[!.]*/" * levels + "[!.]*")]
        self._named = {file.relative_to(self._root).as_posix().lower(): file for file in files}
        self._cameras = [_by_folder(files, pattern) for pattern in (_CAMERA_FILE, _MATRIX_FILE)]
        names = [name for name, file in self._named.items() if not _MATRIX_FILE.fullmatch(file.name.lower())]
        images = [name for name in names if "depth" in name and name.endswith(DEPTH_SUFFIXES)]
        clouds = ([name for name in names if re.fullmatch(pattern, name)] for pattern in _CLOUD_FILES)
        self._names = sorted(images or next(filter(None, clouds), []), key=by_number)
        if not self._names:
            raise InvalidInput(f'source: {path} holds no cloud, and no image with "depth" in its name or its folder')
        self._next = 0

    def __len__(self) -> int:
        return len(self._names)

    def read(self) -> Frame:
        if self._next == len(self):
            raise EndOfFrames(f"source: {self._root} has no more frames")
        self._next += 1
        return self[self._next - 1]

    def __getitem__(self, index: int) -> Frame:
        """Read from the files as they are now."""
        name = self._names[index]
        depth, stem = self._named[name], name.rpartition(".")[0]
        guesses = (stem.replace("depth", word) + end for word in ("color", "rgb", "colour") for end in COLOR_SUFFIXES)
        color = next((self._named[guess] for guess in guesses if guess in self._named and guess != name), None)
        return self._read(depth, self._camera or self._camera_for(depth), color)

    def name_of(self, index: int) -> str:
        """A frame's depth file, within the folder."""
        return self._named[self._names[index]].relative_to(self._root).as_posix()

    def _camera_for(self, depth: Path) -> Path | None:
        for cameras in self._cameras:
            found = next((cameras[folder] for folder in depth.parents if folder in cameras), [])
            if len(found) > 1:
                raise InvalidInput(f"camera: {found[0].parent} has {len(found)} camera files; name the depth's")
            if found:
                return found[0]
        meta = depth.parent.parent / "meta" / f"{depth.stem}.mat"  # GraspNet has one for each view.
        return meta if meta.is_file() else None


def _by_folder(files: list[Path], pattern: re.Pattern[str]) -> dict[Path, list[Path]]:
    folders: dict[Path, list[Path]] = {}
    for file in filter(lambda file: pattern.fullmatch(file.name.lower()), files):
        folders.setdefault(file.parent, []).append(file)
    return folders

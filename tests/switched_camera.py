"""A live camera for another process to open. It shows the folder SWITCHED_CAMERA, and fails as files there say."""

import os
import time
from dataclasses import replace
from pathlib import Path

from graspd import CameraError
from graspd.cameras.folder import Folder


class SwitchedCamera:
    def __init__(self):
        self._folder = Path(os.environ["SWITCHED_CAMERA"])
        self._frame = Folder(self._folder).read()

    def read(self):
        time.sleep(0.1)
        if (self._folder / "unplugged").exists():
            raise CameraError("camera: it is unplugged")
        if (self._folder / "crashed").exists():
            raise RuntimeError("the driver crashed")
        return replace(self._frame, timestamp=time.time())

"""The `graspd` command. Each subcommand imports what it needs only when it runs."""

import os
import signal
import sys

_EXTRA_OF_COMMAND = {"train": "train", "search": "train", "add-names": "names"}
_EXTRA_OF_MODULE = {
    "pybullet": "sim",
    "pybullet_data": "sim",
    "h5py": "sim",
    "joblib": "sim",
    "mujoco": "sim",
    "trimesh": "sim",
    "vhacdx": "sim",
    "pyrealsense2": "cameras",
    "ray": "ray",
    "rosbags": "cameras",
    "viser": "view",
}


def main() -> None:
    # Each request runs on one thread. A BLAS pool's idle threads would spin on the cores that other requests need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # Unwinding stops any server that the command started, and closes its camera.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    from graspd import GraspdError

    try:
        from graspd_cli.app import app

        app(prog_name="graspd")
    except GraspdError as error:
        sys.exit(f"graspd: {' '.join(str(error).split())}")
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        extra = _EXTRA_OF_COMMAND.get("".join(sys.argv[1:2]), f"cpu,{_EXTRA_OF_MODULE.get(module, '')}".rstrip(","))
        sys.exit(f'graspd: {module} is not installed; in a clone of graspd, run: pip install ".[{extra}]"')

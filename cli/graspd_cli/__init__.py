"""The `graspd` command. Each subcommand imports what it needs only when it runs."""

import errno
import os
import signal
import sys

_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)
_EXTRA_OF_COMMAND = {"train": "train", "search": "train", "add-names": "names"}
_EXTRA_OF_MODULE = {
    "pybullet": "pybullet",
    "h5py": "sim",
    "joblib": "sim",
    "mujoco": "sim",
    "vhacdx": "sim",
    "pyrealsense2": "cameras",
    "ray": "ray",
    "rosbags": "cameras",
    "viser": "view",
}
_WHERE_NO_WHEEL = {
    "pybullet": "That needs a C++ compiler",
    "pyrealsense2": "That has it only on x86-64 Linux and Windows; elsewhere, build librealsense with its bindings",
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
        from graspd_cli.terminal import escape_output

        escape_output()
        try:
            app(prog_name="graspd")
        finally:
            _flush()
    except GraspdError as error:
        sys.exit(f"graspd: {' '.join(str(error).split())}")
    except OSError as error:  # From a library's scratch files, or output that was sent to a file.
        if error.errno not in _CANNOT_WRITE:
            raise
        sys.exit(f"graspd: cannot write {error.filename or 'its output'}: {error.strerror}")
    except ModuleNotFoundError as error:
        sys.exit(f"graspd: {how_to_install((error.name or '').partition('.')[0], ''.join(sys.argv[1:2]))}")
    except ImportError as error:  # As from the RealSense SDK on a system with no libusb.
        if "cannot open shared object file" not in str(error):
            raise
        sys.exit(f"graspd: {error.name} needs the system's {str(error).partition(':')[0]}; install that library")


def how_to_install(module: str, command: str) -> str:
    extras = [_EXTRA_OF_COMMAND.get(command, "cpu")]
    if module in _EXTRA_OF_MODULE:
        extras.append(_EXTRA_OF_MODULE[module])
    advice = f'{module} is not installed; in a clone of graspd, run: pip install ".[{",".join(extras)}]"'
    return f"{advice}. {_WHERE_NO_WHEEL[module]}" if module in _WHERE_NO_WHEEL else advice


def _flush() -> None:
    try:
        print(end="", flush=True)
    except OSError as error:
        if error.errno in _CANNOT_WRITE:
            sys.stdout = None  # Python would try again as it exits, and complain.
            raise

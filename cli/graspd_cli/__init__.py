"""The `graspd` command. Each subcommand imports what it needs only when it runs."""

import os
import sys

# The extra that brings each optional module.
_EXTRAS = {
    "pybullet": "cpu,sim",
    "scipy": "cpu,sim",
    "joblib": "cpu,sim",
    "torch": "train",
    "onnx": "train",
    "onnxscript": "train",
}


def main() -> None:
    # Each request runs on one thread. A BLAS pool's idle threads would spin on the cores that other requests need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    from graspd import GraspdError

    try:
        from graspd_cli.app import app

        app(prog_name="graspd")
    except GraspdError as error:
        sys.exit(f"graspd: {' '.join(str(error).split())}")
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        extra = "train" if sys.argv[1:2] == ["train"] else _EXTRAS.get(module, "cpu")
        sys.exit(f'graspd: {module} is not installed; in a clone of graspd, run: pip install ".[{extra}]"')

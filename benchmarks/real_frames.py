"""Plans on real frames through gRPC, draws each, and checks the best grasp against the frame's own labels.

python benchmarks/real_frames.py FRAMES [--pictures DIR]

FRAMES holds SOURCE/ID/ folders, each with depth.png, color.png, camera.json and perhaps label.png.
"""

import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer
from PIL import Image
from rich.progress import track
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from graspd import Client, Frame
from graspd.files import read_frame
from graspd.geometry import Array
from graspd.values.grippers import FRANKA_HAND
from graspd_models.scene.reduction import expand_labels, reduce_frame
from graspd_services.process import running_server
from graspd_sim.benchmark.measures import judge_grasp, overlap_f
from graspd_tools.pictures import draw_plan, save_pictures


def main(frames: Path, pictures: Path = Path("out/frames"), models: Path | None = None) -> None:
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with running_server(*(["--models", str(models)] if models else [])) as server, Client(server.address) as client:
        for folder in track(sorted(frames.glob("*/*/")), "Planning"):
            frame = read_frame(folder / "depth.png", folder / "camera.json", folder / "color.png")
            plan, scores = client.plan(frame, details=True), results[folder.parent.name]
            save_pictures([draw_plan(frame, plan)], pictures / f"{folder.parent.name}-{folder.name}.png")
            scores["with a grasp"].append(bool(plan.grasps))
            fault = plan.reason
            if (folder / "label.png").exists():
                labels = np.asarray(Image.open(folder / "label.png"))
                fault = fault or judge_grasp(plan.grasps[0], FRANKA_HAND, frame, labels)
                scores["best grasp sound"].append(not fault)
                for name, found in (
                    ("overlap-F", client.detect(frame).labels),
                    ("without colour", client.detect(replace(frame, color=None)).labels),
                    ("plane-and-cluster", _plane_and_cluster(frame)),
                ):
                    scores[name].append(overlap_f(found, labels))
                    if re.fullmatch(r"test(4[3-9]|[5-9]\d)", folder.name):
                        results[f"{folder.parent.name} from test43"][name].append(scores[name][-1])
            if fault:
                print(f"{folder.parent.name}/{folder.name}: {fault}")
    for source, scores in results.items():
        rates = ", ".join(f"{name} {100 * np.mean(values):.1f}%" for name, values in scores.items())
        print(f"{source} ({len(next(iter(scores.values())))} frames): {rates}")


def _plane_and_cluster(frame: Frame) -> Array:
    """The classic baseline: whatever stands 1 cm above the support, joined where points are within 1 cm."""
    scan = reduce_frame(frame)
    above = (scan.depth > 0) & (scan.points[..., 2] > 0.01) & (scan.points[..., 2] < 0.5)
    tree = KDTree(scan.points[above])
    clusters = connected_components(tree.sparse_distance_matrix(tree, 0.01))[1]
    labels = np.zeros(above.shape, np.int32)
    labels[above] = np.where(np.bincount(clusters)[clusters] >= 50, clusters + 1, 0)
    return expand_labels(labels, scan, frame)


if __name__ == "__main__":
    typer.run(main)

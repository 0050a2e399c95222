"""Plans on real frames through gRPC, draws each, and checks the best grasp against the frame's own labels.

python benchmarks/real_frames.py FRAMES [--pictures DIR]

FRAMES holds SOURCE/ID/ folders, each with depth.png, color.png, camera.json and perhaps label.png.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import typer
from PIL import Image
from rich.progress import track

from graspd import Client
from graspd.files import read_frame
from graspd.grippers import FRANKA_HAND
from graspd_cli.common import picture_of
from graspd_models.picture import save_pictures
from graspd_services.process import running_server
from graspd_sim.measures import judge_grasp, overlap_f


def main(frames: Path, pictures: Path = Path("out/frames"), models: Path | None = None) -> None:
    results: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    with running_server(*(["--models", str(models)] if models else [])) as server, Client(server.address) as client:
        for folder in track(sorted(frames.glob("*/*/")), "Planning"):
            frame = read_frame(folder / "depth.png", folder / "camera.json", folder / "color.png")
            plan, scores = client.plan(frame), results[folder.parent.name]
            save_pictures([picture_of(client, frame, plan)], pictures / f"{folder.parent.name}-{folder.name}.png")
            scores["with a grasp"].append(bool(plan.grasps))
            fault = plan.reason
            if (folder / "label.png").exists():
                labels = np.asarray(Image.open(folder / "label.png"))
                fault = fault or judge_grasp(plan.grasps[0], FRANKA_HAND, frame, labels)
                scores["best grasp sound"].append(not fault)
                scores["overlap-F"].append(overlap_f(client.detect(frame).labels, labels))
            if fault:
                print(f"{folder.parent.name}/{folder.name}: {fault}")
    for source, scores in results.items():
        rates = ", ".join(f"{name} {100 * np.mean(values):.1f}%" for name, values in scores.items())
        print(f"{source} ({len(scores['with a grasp'])} frames): {rates}")


if __name__ == "__main__":
    typer.run(main)

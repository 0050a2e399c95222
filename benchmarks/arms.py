"""Clearing a tote or a table with a whole arm, through gRPC: its paths, the load's box, and setting it down.

python benchmarks/arms.py panda ur5 so101 [--objects DIR]
"""

from collections import Counter
from pathlib import Path

import joblib
import numpy as np
import typer
from rich.progress import track

from arm_suite.rounds import Notes, play
from graspd_services.process import running_server
from graspd_sim.benchmark import carries
from graspd_sim.benchmark.clearing import scanned_objects

HELD_WITHIN, HIGHEST_DROP = 0.005, 0.01  # Metres.


def main(
    arms: list[str],
    objects: Path | None = None,
    split: str = "test",
    rounds: int = 60,
    seed: int = 0,
    jobs: int = 2,
    timed: bool = False,
) -> None:
    """With --timed, each plan is made again without the arm; give it --jobs 1."""
    urdfs = scanned_objects(objects, split) if objects else []
    with running_server() as server:
        for name in arms:
            calls = (joblib.delayed(play)(server.address, name, urdfs, seed, number, timed) for number in range(rounds))
            results = list(track(joblib.Parallel(jobs, return_as="generator")(calls), name, rounds))
            notes = Notes()
            for _, own in results:
                notes.extend(own)
            _report(name, [played for played, _ in results], notes)


def _report(name: str, rounds: list[carries.Round], notes: Notes) -> None:
    faults = Counter(filter(None, notes.faults))
    print(f"{name}: {len(notes.faults) - faults.total()} of {len(notes.faults)} paths are sound; {dict(faults)}")
    for measure, rate in carries.score(rounds, "cleared").items():
        print("  {} {percent:.1f} ({low:.1f} to {high:.1f})".format(measure, **rate))
    held, too_long = np.mean(np.array(notes.outside) < HELD_WITHIN), 1000 * np.median(notes.too_long)
    print(f"  the load's box holds {held:.1%} of {len(notes.outside)}, and is a median {too_long:.1f} mm too long")
    drops = np.array(notes.drops)
    pressed, dropped = np.mean(drops < 0), np.mean(drops > HIGHEST_DROP)
    print(f"  of {len(drops)} set down, {pressed:.1%} are pressed in and {dropped:.1%} fall over 1 cm")
    if notes.seconds:
        with_arm, without = np.array(notes.seconds).T
        median, total = np.median(with_arm / without), with_arm.sum() / without.sum()
        print(f"  a plan takes a median {median:.2f} times as long as with no arm, and all of them {total:.2f}")


if __name__ == "__main__":
    typer.run(main)

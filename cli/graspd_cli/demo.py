from pathlib import Path

from graspd_cli.cell import Cell
from graspd_cli.common import Picture, Seed
from graspd_cli.pick import pick
from graspd_cli.sources import Source


def demo(seed: Seed = 0, picture: Picture = Path("out/demo.png")) -> None:
    """Start a server, and have a simulated Panda clear a table into a tray through it."""
    pick(Source("sim"), Cell(), seed=seed, picture=picture)

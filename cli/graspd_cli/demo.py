from pathlib import Path

from graspd_cli.common import Picture, Seed
from graspd_cli.pick import pick


def demo(seed: Seed = 0, picture: Picture = Path("out/demo.png")) -> None:
    """Start a server, and have a simulated robot clear a table through it."""
    from graspd_services.process import running_server

    with running_server() as server:
        print(f"the server is on {server.address}", flush=True)
        pick("sim", seed=seed, server=server.address, picture=picture)

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from graspd import InvalidInput
from graspd.values.cloth import checked_cloud
from graspd.writing import writing
from graspd_cli.common import Models, Server, check_either, connected


def embed(
    cloud: Annotated[Path, typer.Argument(help="One garment's points in metres, z up: npy, npz, PCD or PLY.")],
    model: Annotated[str, typer.Option(help="towel or tshirt.")] = "towel",
    out: Annotated[
        Path | None, typer.Option(metavar="NPY", help="Write the descriptors, a row for each point.")
    ] = None,
    picture: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw the cloud, coloured by them.")] = None,
    table_height: Annotated[float, typer.Option(metavar="METRES", help="The table's z.")] = 0,
    server: Server = None,
    models: Models = None,
) -> None:
    """Describe each point of a garment, in this process unless --server is given."""
    from graspd.files.clouds import read_points

    check_either(server, models)
    if not (out or picture):
        raise InvalidInput("embed takes --out or --picture")
    points = checked_cloud(read_points(cloud), table_height, str(cloud))
    if server:
        with connected(server, None) as client:
            descriptors = client.embed(points, model, table_height=table_height)
    else:
        from graspd_models.cloth.embedding.embedder import Embedder

        descriptors = Embedder(models).embed(points - np.array([0, 0, table_height], np.float32), model)
    if out:
        with writing(out, overwrite=False) as file:
            np.save(file, descriptors)
    if picture:
        from graspd_tools.cloth_pictures import draw_descriptors
        from graspd_tools.pictures import save_pictures

        save_pictures([draw_descriptors(points, descriptors)], picture)

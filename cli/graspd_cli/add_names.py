from pathlib import Path
from typing import Annotated

import typer

from graspd_cli.common import Out, check_free


def add_names(
    source: Annotated[
        str, typer.Argument(help="A DETR's name on huggingface.co, or a folder with its files.")
    ] = "facebook/detr-resnet-50",
    out: Out = Path("out/models"),
) -> None:
    """Convert a pretrained COCO detector, so that objects can be picked by name."""
    from rich.console import Console

    from graspd_models.runtime.titles import plain

    check_free(out, "naming")
    with Console(stderr=True).status(plain(f"Fetching and converting {source}")):
        from graspd_models.naming.conversion import convert

        manifest = convert(source, out / "naming")
    print(f"wrote {out / 'naming'}, with {len(manifest.classes)} classes; pass --models {out}")

from pathlib import Path
from typing import Annotated

import typer


def migrate(models: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that --models names.")]) -> None:
    """Bring an earlier release's models folder up to date, keeping every old file."""
    from graspd_models.migration import folder

    for line in folder.migrate(models):
        print(line, flush=True)

"""The list of subcommands."""

import typer

from graspd_cli.add_names import add_names
from graspd_cli.benchmark import benchmark
from graspd_cli.calibrate import calibrate
from graspd_cli.check import check
from graspd_cli.demo import demo
from graspd_cli.embed import embed
from graspd_cli.groups import with_groups
from graspd_cli.migrate import migrate
from graspd_cli.pick import pick
from graspd_cli.plan import plan
from graspd_cli.record import record
from graspd_cli.replay import replay
from graspd_cli.search import search
from graspd_cli.serve import serve
from graspd_cli.stack import stack
from graspd_cli.station import station
from graspd_cli.train import train
from graspd_cli.view import view

app = typer.Typer(
    help="RGB-D frames in, grasps out.", no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
for command in (serve, station, plan, pick, view, check, calibrate, replay, embed, stack, demo, migrate):
    app.command(rich_help_panel="Use")(with_groups(command))
for tool in (benchmark, record, train, search, add_names):
    app.command(rich_help_panel="Train and measure")(tool)

"""Measure tables and write them into the manual: python -m benchmarks [TABLE...]

Run it from the project's folder, on Linux, with `OMP_NUM_THREADS=1`. Results are kept
in metrics/benchmark until the code, a package or the machine changes.
"""

import os
from typing import Annotated

import typer

from . import (
    accuracy,
    distillation,
    encoders,
    headline,
    instructions,
    names,
    parser,
    speed,
    tagger,
)

TABLES = {
    "accuracy": accuracy.write_whole,
    "few-rows": accuracy.write_few,
    "names": names.main,
    "speed": speed.main,
    "instructions": instructions.main,
    "distilled": distillation.write_whole,
    "distilled-few": distillation.write_few,
    "networks": encoders.write_networks,
    "configs": encoders.write_configs,
    "trees": encoders.write_trees,
    "tagger": tagger.main,
    "parser": parser.main,
    "headline": headline.main,
}


def main(
    tables: Annotated[
        list[str] | None,
        typer.Argument(help=f"By default all of: {', '.join(TABLES)}."),
    ] = None,
) -> None:
    """Measure tables and write them into the manual."""
    if not set(tables or ()) <= set(TABLES):
        raise typer.BadParameter(f"choose from {', '.join(TABLES)}")
    if os.environ.get("OMP_NUM_THREADS") != "1":
        raise SystemExit("Every figure is for one thread. Set OMP_NUM_THREADS=1.")
    for table in tables or TABLES:
        TABLES[table]()


typer.run(main)

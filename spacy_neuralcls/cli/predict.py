from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ..data.writers import OutputFormat
from ..workflows.predict import predict
from .common import (
    Component,
    Encoding,
    FileFormat,
    Force,
    GpuId,
    ModelName,
    TextColumns,
    plain_errors,
)


def predict_command(
    model: ModelName,
    source: Annotated[
        Path | None,
        Argument(
            metavar="[FILE]",
            exists=True,
            dir_okay=False,
            allow_dash=True,
            help="A table, or one text on each line. By default, standard input.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="A .csv, .tsv, .jsonl, .xlsx or .parquet file. By default, standard "
            "output.",
        ),
    ] = None,
    format: FileFormat = None,
    output_format: Annotated[
        OutputFormat | None, Option(help="By default, taken from the output's name.")
    ] = None,
    encoding: Encoding = "utf-8",
    text_columns: TextColumns = None,
    component: Component = None,
    gpu_id: GpuId = -1,
    force: Force = False,
) -> None:
    """Add a label and a confidence to every row of a file."""
    with plain_errors():
        predict(
            model,
            source,
            output,
            format=format,
            output_format=output_format,
            encoding=encoding,
            text_columns=text_columns or (),
            component=component,
            gpu_id=gpu_id,
            force=force,
        )

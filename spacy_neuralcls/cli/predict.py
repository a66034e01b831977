from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from ..data.formats.output import OutputFormat
from .common import (
    Component,
    Encoding,
    FileFormat,
    Force,
    GpuId,
    ModelOrFile,
    TextColumns,
    plain_errors,
)


def predict_command(
    context: Context,
    model: ModelOrFile,
    source: Annotated[
        Path | None,
        Argument(
            metavar="[FILE]",
            exists=True,
            allow_dash=True,
            help="A table, a folder of them, or one text on each line. By default, "
            "standard input.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="A .csv, .tsv, .jsonl, .xlsx or .parquet file, or a folder for a "
            "folder. By default, standard output.",
        ),
    ] = None,
    format: FileFormat = None,
    output_format: Annotated[
        OutputFormat | None, Option(help="By default, taken from the output's name.")
    ] = None,
    encoding: Encoding = "utf-8",
    text_columns: TextColumns = None,
    top_k: Annotated[
        int | None,
        Option(metavar="N", help="Add the N likeliest labels and their probabilities."),
    ] = None,
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add every label's probability.")
    ] = False,
    threshold: Annotated[
        float | None,
        Option(
            metavar="P",
            help="Give a label only if its probability is at least P. This replaces "
            "the model's own thresholds.",
        ),
    ] = None,
    component: Component = None,
    workers: Annotated[
        int | None, Option(help="For a folder: start this many local Dask workers.")
    ] = None,
    scheduler: Annotated[
        str | None, Option(help="For a folder: the address of a Dask scheduler.")
    ] = None,
    threads: Annotated[
        int, Option(min=1, help="How many threads the engine uses for a file.")
    ] = 1,
    gpu_id: GpuId = -1,
    force: Force = False,
) -> None:
    """Add a label and a confidence to every row of a file, or of a folder's."""
    from ..batch.predict import predict
    from ..batch.predict_folder import predict_folder

    with plain_errors():
        run: Callable[..., int] = predict
        if source and str(source) != "-" and source.is_dir():
            if output is None or str(output) == "-":
                raise ValueError(f"{source} is a folder, so --output must name one.")
            # This process has imported --code already, but a worker has not.
            code = None if workers is None and scheduler is None else context.obj
            run = partial(
                predict_folder, workers=workers, scheduler=scheduler, code=code
            )
        elif workers is not None or scheduler is not None:
            raise ValueError("--workers and --scheduler are for a folder of parts.")
        run(
            model,
            source,
            output,
            format=format,
            output_format=output_format,
            encoding=encoding,
            text_columns=text_columns or (),
            top_k=top_k,
            probabilities=probabilities,
            threshold=threshold,
            component=component,
            threads=threads,
            gpu_id=gpu_id,
            force=force,
        )

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from ..data.files.inputs import holds_documents
from . import common
from .flags import TextFlags


@dataclass
class PredictCommand(TextFlags):
    """Add a label and a confidence to every row of a file, or of a folder's."""

    context: Context
    model: common.ModelOrFile
    source: Annotated[
        Path | None,
        Argument(
            metavar="[FILE]",
            exists=True,
            allow_dash=True,
            help="A table, one text on each line, or a folder of tables or of texts. "
            "By default, standard input.",
        ),
    ] = None
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="A .csv, .tsv, .jsonl, .xlsx or .parquet file, or a folder for a "
            "folder. By default, standard output.",
        ),
    ] = None
    output_format: common.TableFormat = None
    top_k: Annotated[
        int | None,
        Option(metavar="N", help="Add the N likeliest labels and their probabilities."),
    ] = None
    probabilities: Annotated[
        bool, Option("--probabilities", help="Add every label's probability.")
    ] = False
    threshold: Annotated[
        float | None,
        Option(
            metavar="P",
            help="Give a label only if its probability is at least P. This replaces "
            "the model's own thresholds.",
        ),
    ] = None
    component: common.Component = None
    workers: Annotated[
        int | None, Option(help="For a folder: start this many local processes.")
    ] = None
    scheduler: Annotated[
        str | None, Option(help="For a folder: the address of a Dask scheduler.")
    ] = None
    threads: Annotated[
        int, Option(min=1, help="How many threads the engine uses for a file.")
    ] = 1
    gpu_id: common.GpuId = -1
    force: common.Force = False

    def __post_init__(self) -> None:
        from ..workflows.predict import predict
        from ..workflows.predict_folder import predict_folder

        arguments, source, output = self.values(), self.source, self.output
        context = arguments.pop("context")
        has_workers = self.workers is not None or self.scheduler is not None
        folder = source if source and str(source) != "-" and source.is_dir() else None
        if folder and (self.format or not holds_documents(folder, flat=True)):
            if output is None or str(output) == "-":
                raise ValueError(f"{source} is a folder, so --output must name one.")
            # This process has imported --code already, but a worker has not.
            predict_folder(**arguments, code=context.obj if has_workers else None)
        elif has_workers:
            raise ValueError("--workers and --scheduler are for a folder of parts.")
        else:
            del arguments["workers"], arguments["scheduler"]
            # A folder's texts make one table, which goes inside an output folder.
            if folder and output and not output.suffix and str(output) != "-":
                name = f"{folder.resolve().name}.{self.output_format or 'csv'}"
                arguments["output"] = output / name
            predict(**arguments)

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ..defaults import DEFAULT_TEACHER
from . import common


def distill_command(
    output: common.ModelFolder,
    source: Annotated[
        list[Path] | None,
        Argument(
            exists=True,
            help="Labelled files or folders. With --soft-labels, there may be none.",
        ),
    ] = None,
    teacher: Annotated[
        str | None,
        Option(
            help="An encoder to fine-tune, a trained classifier or a spaCy pipeline, "
            f"by name or folder.  [default: {DEFAULT_TEACHER}]"
        ),
    ] = None,
    unlabelled: Annotated[
        Path | None,
        Option(
            exists=True, dir_okay=False, help="More texts for the teacher to label."
        ),
    ] = None,
    soft_labels: Annotated[
        Path | None,
        Option(exists=True, dir_okay=False, help="Scores to learn, with no teacher."),
    ] = None,
    augment: Annotated[
        int | None,
        Option(help="How many texts to make up. By default, a million words' worth."),
    ] = None,
    dev: common.DevFile = None,
    test: Annotated[
        Path | None,
        Option(exists=True, help="Rows to keep out, and to score."),
    ] = None,
    arch: common.Network = None,
    task: common.TaskName = None,
    vectors: common.Vectors = None,
    all_vectors: common.AllVectors = False,
    text_columns: common.TextColumns = None,
    label_columns: common.LabelColumns = None,
    label_separator: common.LabelSeparator = None,
    rename_labels: common.RenameLabels = None,
    drop_labels: common.DropLabels = None,
    weight_column: common.WeightColumn = None,
    precision: common.Precision = None,
    balance: common.Balance = False,
    trees: common.Trees = None,
    phrases: common.Phrases = False,
    start_from: common.StartFrom = None,
    only_new: common.OnlyNew = False,
    lang: common.ModelLang = None,
    format: common.FileFormat = None,
    encoding: common.Encoding = "utf-8",
    seed: common.Seed = 0,
    gpu_id: common.GpuId = -1,
    force: common.Force = False,
) -> None:
    """Train a small classifier on a transformer's answers. Run it again to resume."""
    from ..workflows.distill import distill

    columns = text_columns, label_columns, label_separator, weight_column
    options = common.read_options(
        format, encoding, *columns, rename_labels=rename_labels, drop_labels=drop_labels
    )
    with common.plain_errors():
        path = distill(
            source or None,
            output,
            teacher=teacher,
            unlabelled=unlabelled,
            soft_labels=soft_labels,
            augment=augment,
            test=test,
            options=options,
            dev=dev,
            task=task,
            arch=arch,
            vectors=vectors,
            all_vectors=all_vectors,
            precision=precision,
            balance=balance,
            trees=trees,
            phrases=phrases,
            start_from=start_from,
            only_new=only_new,
            lang=lang,
            seed=seed,
            gpu_id=gpu_id,
            force=force,
            report=typer.echo,
        ).path
    common.say_what_next(path, dev)

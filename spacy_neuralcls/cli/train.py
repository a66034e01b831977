import typer

from . import common


def train_command(
    source: common.LabelledFiles,
    output: common.ModelFolder,
    dev: common.DevFile = None,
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
    xpos: common.Xpos = False,
    seed: common.Seed = 0,
    gpu_id: common.GpuId = -1,
    force: common.Force = False,
) -> None:
    """Train a classifier, a tagger or a constituency parser on labelled files."""
    from ..training.train import train

    columns = text_columns, label_columns, label_separator, weight_column
    options = common.read_options(
        format,
        encoding,
        *columns,
        xpos=xpos,
        rename_labels=rename_labels,
        drop_labels=drop_labels,
    )
    with common.plain_errors():
        path = train(
            source,
            output,
            dev=dev,
            options=options,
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
    common.say_what_next(path, dev, parser=task == "parser")

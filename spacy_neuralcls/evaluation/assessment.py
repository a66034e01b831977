"""Reading labelled rows for a loaded model, and scoring it on them."""

from dataclasses import replace

from ..architectures.excerpts import tree_keys
from ..components.tokenizer import blank_pipeline
from ..data.dataset import Dataset, read_dataset, require_trees
from ..data.files.inputs import Inputs
from ..data.labels.none_label import check_none_label
from ..data.options import ReadOptions, rename_pairs
from ..messages import Report, listed, option
from ..models.loading import Trained
from ..runtime.model import Model
from .collect import collect_results
from .metrics import Evaluation, score_results
from .parser import ParserEvaluation, evaluate_parser
from .summary import summarise


def read_for_model(
    trained: Trained | Model,
    source: Inputs,
    options: ReadOptions,
    report: Report,
    *,
    none_label: str | None = None,
) -> Dataset:
    """Read labelled rows with the model's task, labels and columns."""
    known = trained.none_label or none_label
    if none_label is not None:
        check_none_label(none_label, trained.task, trained.labels)
        if none_label != known:
            renames = (*rename_pairs(options.rename_labels), (none_label, str(known)))
            options = replace(options, rename_labels=renames)
    dataset = read_dataset(
        source,
        blank_pipeline(trained.lang) if isinstance(trained, Model) else trained.nlp,
        options,
        task=trained.task,
        known_labels=trained.labels if known is None else [*trained.labels, known],
        remembered=ReadOptions.of_history(trained.history),
        report=report,
    )
    if none_label is not None and known not in dataset.labels:
        report(f"Warning: no row has the label {listed([none_label])}.")
    return dataset


def assess(
    trained: Trained | Model,
    dataset: Dataset,
    *,
    gold_trees: bool,
    none_label: str | None = None,
) -> tuple[Evaluation | ParserEvaluation, list[str]]:
    """The evaluation of any kind of model, and its summary as lines."""
    if gold_trees:
        name = option("gold_trees")
        if (
            isinstance(trained, Model)
            or trained.task == "parser"
            or not tree_keys(trained.pipe.model)
        ):
            raise ValueError(f"{name} is for a model with a tree encoder.")
        require_trees(dataset, name)
    if isinstance(trained, Trained) and trained.task == "parser":
        parsed = evaluate_parser(trained, dataset)
        return parsed, parsed.summary()
    evaluation = evaluate_dataset(
        trained, dataset, gold_trees=gold_trees, none_label=none_label
    )
    return evaluation, summarise(evaluation)


def evaluate_dataset(
    trained: Trained | Model,
    dataset: Dataset,
    *,
    gold_trees: bool = False,
    none_label: str | None = None,
) -> Evaluation:
    """Score a loaded classifier or tagger on data that is already read.

    Args:
        trained: The model, from `load_trained` or a model's file.
        dataset: The rows, read for the model's task.
        gold_trees: Whether a tree encoder gets the dataset's own tokens and trees.
        none_label: The label of rows that belong to no class, if the model has none.
    """
    return score_results(
        collect_results(trained, dataset, gold_trees=gold_trees, none_label=none_label)
    )

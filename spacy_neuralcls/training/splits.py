"""Choosing the rows to train on, and those that choose the step and calibrate."""

from dataclasses import replace

from spacy.language import Language

from ..data.dataset import Dataset, read_dataset
from ..data.files.inputs import Inputs, input_files, whole_name
from ..data.options import ReadOptions
from ..data.split import Folds, make_folds, review_overlap, split_dataset
from ..messages import InputError, Report
from .recipe import Recipe
from .schedule import Size

# Each fold is a run of its own, so only the smallest sets get the more exact number.
FOLDS, TINY_FOLDS, TINY_TOKENS = 3, 5, 5000

# The train and the dev set.
Splits = tuple[Dataset, Dataset]


def hold_out(
    data: Dataset,
    file: Inputs | None,
    nlp: Language,
    options: ReadOptions,
    *,
    seed: int = 0,
    name: str = "dev",
    report: Report,
) -> Splits:
    """Pair `data` with the rows of `file` or, without one, set a share of it aside."""
    if file is None:
        return split_dataset(data, seed=seed, name=name, report=report)
    report(f"Reading {whole_name(file, input_files(file))}.")
    held = read_dataset(
        file,
        nlp,
        replace(options, weight_column=None),
        task=data.task,
        known_labels=data.labels,
        remembered=data.options,
        report=report,
    )
    if data.task != "regression" and not set(held.labels) & set(data.labels):
        raise InputError(held.path, f"it shares no label with {data.path}.")
    review_overlap(data, held, report, name)
    return data, held


def split_or_fold(
    data: Dataset, recipe: Recipe, few_rows: int, report: Report
) -> tuple[Splits, Folds]:
    """Set a dev set aside or, under `few_rows`, make folds if the network is quick."""
    said: list[str] = []
    # This also refuses rows that are too few for either way.
    splits = split_dataset(data, seed=recipe.seed, report=said.append)
    size = Size.of(data.docs)
    if size.texts >= few_rows or not recipe.is_narrow_classifier(data.task):
        report(*said)
        return splits, ()
    count = TINY_FOLDS if size.tokens <= TINY_TOKENS else FOLDS
    folds = make_folds(data, count, seed=recipe.seed)
    report(
        "With so few rows, none is set aside. Cross-validation gives the dev scores, "
        f"over {len(folds)} folds, and the model then learns from every row."
    )
    return (data, data), folds

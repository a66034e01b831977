"""Choosing the rows to train on, and those that choose the step and calibrate."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from spacy.language import Language
from spacy.tokens import Doc

from ..components.gold import BLANK_KEY
from ..data.dataset import Dataset, read_dataset
from ..data.files.inputs import Inputs, input_files, whole_name
from ..data.options import ReadOptions
from ..data.places import describe_lines, file_of
from ..data.split import (
    Folds,
    concatenate,
    doc_labels,
    find_copies,
    find_groups,
    fit_to_score,
    make_folds,
    split_dataset,
    where,
)
from ..messages import InputError, Report
from .recipe import Recipe
from .schedule import Size

# Each fold is a run of its own, so only the smallest sets get the more exact number.
FOLDS, TINY_FOLDS, TINY_TOKENS = 3, 5, 2000
# So many times the rows are still cross-validated, if they are copies of few texts.
MAX_COPIES = 10
# A dev file is not used if it is mostly copies of training rows, with fewer others.
MIN_DEV_ROWS = 10
# A file may be unfinished with so many blank labels, and this share more than usual.
MIN_BLANKS, MAX_EXTRA_BLANKS = 5, 0.35

# The train and the dev set.
Splits = tuple[Dataset, Dataset]


def refuse_unfinished(data: Dataset, earlier: Sequence[Doc] = ()) -> None:
    """Refuse a file whose empty label cells are far commoner than in the other rows.

    They may mean that no label applies, or that no one has got to them yet.
    """
    if data.task != "multilabel":
        return
    by_file = defaultdict(list)
    for line, doc in zip(data.lines, data.docs, strict=True):
        by_file[file_of(line) or data.path].append(doc)

    def count_none(docs: Sequence[Doc]) -> int:
        return sum(not doc_labels(doc, data.task) for doc in docs)

    total, none = len(data.docs) + len(earlier), count_none([*data.docs, *earlier])
    for path, docs in by_file.items():
        blanks, others = sum(BLANK_KEY in x.user_data for x in docs), total - len(docs)
        if others < MIN_DEV_ROWS or not MIN_BLANKS <= blanks < len(docs):
            continue
        usual = (none - count_none(docs)) / others
        if blanks / len(docs) > usual + MAX_EXTRA_BLANKS:
            raise InputError(
                path,
                f"{blanks:,} of its {len(docs):,} rows have an empty label cell, but "
                f"{usual:.0%} of the other rows have no label. Delete the rows that "
                "are not done yet. Where no label applies, write [], or 0 in each "
                "label's column.",
            )


def read_held_out(
    file: Inputs, like: Dataset, nlp: Language, options: ReadOptions, report: Report
) -> Dataset:
    """Read a dev or test set, with the task, labels and columns of the rows `like`."""
    report(f"Reading {whole_name(file, input_files(file))}.")
    held = read_dataset(
        file,
        nlp,
        replace(options, weight_column=None),
        task=like.task,
        known_labels=like.labels,
        remembered=like.options,
        report=report,
    )
    if like.task != "regression" and not set(held.labels) & set(like.labels):
        raise InputError(held.path, f"it shares no label with {like.path}.")
    return fit_to_score(held, report)


def unseen_dev(dev: Dataset, learned: Dataset, report: Report) -> Dataset | None:
    """Leave out the copies of `learned` rows. Give `None` if too few remain."""
    is_copy = find_copies(dev, learned, report)
    if not is_copy.any():
        return dev
    report(
        f"{is_copy.sum():,} of the {len(dev.docs):,} dev rows are copies or near "
        "copies of training rows, so they neither calibrate nor score: "
        f"{describe_lines(where(dev, is_copy).lines)}."
    )
    if (~is_copy).sum() < min(MIN_DEV_ROWS, len(dev.docs) / 2):
        report("That leaves too few, so the scores come from the training data.")
        return None
    return where(dev, ~is_copy)


def apart_from_test(data: Dataset, test: Dataset, report: Report) -> Dataset:
    """Leave out of `data` the copies of test rows."""
    is_copy = find_copies(data, test, report)
    if is_copy.all():
        raise InputError(data.path, "every text is in the test set too, or nearly.")
    if lines := where(data, is_copy).lines:
        report(
            f"Left out {len(lines):,} row(s) that are copies or near copies of test "
            f"rows: {describe_lines(lines)}."
        )
    return where(data, ~is_copy)


def split_or_fold(
    data: Dataset,
    recipe: Recipe,
    few_rows: int,
    report: Report,
    *,
    scored: Dataset | None = None,
) -> tuple[Splits, Folds]:
    """Set a dev set aside or, under `few_rows`, make folds if the network is quick.

    Only the `scored` rows of `data` are held out, by default those that people
    labelled. With folds, they are the dev set, and the first rows of the training set.
    """
    scored = scored or fit_to_score(data, report)
    own = set(map(id, scored.docs))
    rest = where(data, [id(doc) not in own for doc in data.docs])

    def with_rest(rows: Dataset) -> Dataset:
        return concatenate(rows, rest) if rest.docs else rows

    said: list[str] = []
    # This also refuses rows that are too few for either way.
    train, dev = split_dataset(scored, seed=recipe.seed, report=said.append)
    size = Size.of(scored.docs)
    is_few = (
        size.texts < MAX_COPIES * few_rows and find_groups(scored).max() + 1 < few_rows
    )
    if not (is_few and recipe.is_narrow_classifier(data.task)):
        for line in said:
            report(line)
        return (with_rest(train), dev), ()
    count = TINY_FOLDS if Size.of(data.docs).tokens <= TINY_TOKENS else FOLDS
    folds = make_folds(scored, count, seed=recipe.seed, report=report)
    report(
        "With so few rows, none is set aside. Cross-validation gives the dev scores, "
        f"over {len(folds)} folds, and the model then learns from every row."
    )
    return (with_rest(scored), scored), folds

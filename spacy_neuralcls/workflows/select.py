"""Choosing the texts of an unlabelled pool that are most worth labelling."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeGuard

import numpy as np
from tqdm import tqdm

from ..components.copies import plain_form
from ..components.scores import none_probability
from ..curation.candidates import Shortlist, pick_unlike, uncertainty
from ..curation.trained_texts import TrainedTexts
from ..curation.user_rows import (
    Destination,
    UserRow,
    data_files,
    in_chunks,
    read_user_rows,
)
from ..curation.worksheet import Selected, write_worksheet
from ..data.files.inputs import Inputs, whole_name
from ..data.formats.output import OutputFormat
from ..data.options import NO_OPTIONS, ReadOptions
from ..messages import InputError, Report, check_count, option
from ..models.loading import AnyModel, load
from ..models.model import Model
from ..runtime.forms import is_blank

MAX_COUNT = 100_000
# The least sure texts are shortlisted: so many for each that is asked for, and more.
SHORTLIST_FACTOR, SHORTLIST_EXTRA = 5, 1000
_NUMBERS = re.compile(r"\d+")


def select(
    model: "AnyModel | None",
    pool: Inputs,
    output: str | Path | None = None,
    *,
    count: int = 100,
    exclude: Inputs | None = None,
    format: str | None = None,
    output_format: OutputFormat | None = None,
    encoding: str = "utf-8",
    no_header: bool = False,
    text_columns: str | Sequence[str] = (),
    component: str | None = None,
    force: bool = False,
    progress: bool = True,
    report: Report = print,
) -> list[Selected]:
    """Pick texts that the model is unsure of, unlike each other and new to it.

    The arguments that are not described here are those of `predict`.

    Args:
        model: With `None`, the texts are typical of the pool, and unlike each other.
        pool: A file or folder as for `predict`, a list of `Path`s, or rows in memory.
            A list of strings is a list of texts.
        output: A table for the texts, with their own columns and one for the label.
        count: How many texts to pick.
        exclude: More texts to leave out, in any form that `pool` takes.

    Returns:
        The picks, each with `text`, `suggested` and `uncertainty`, and the most useful
        first. There are fewer if the pool runs out.

    Raises:
        ValueError: The input is bad. Nothing is then written.
    """
    if check_count("count", count) > MAX_COUNT:
        raise ValueError(f"{option('count')} must be at most {MAX_COUNT:,}.")
    files = data_files(pool, report)
    others = [] if exclude is None else data_files(exclude, report)
    inputs, trained_with = [*files, *others], NO_OPTIONS
    if model is not None:
        model = load(model, component=component)
        model.require_scores("select")
        inputs += model.location.paths
        trained_with = ReadOptions.of_model(model)
    table = Destination.check(output, output_format, inputs, force=force)
    options = ReadOptions(
        format=format, encoding=encoding, no_header=no_header, text_columns=text_columns
    )
    known = TrainedTexts(model, report)
    if exclude is not None:
        remembered = options if text_columns else trained_with
        remembered = replace(remembered, feature_columns=())
        own = ReadOptions(encoding=encoding)
        rows = read_user_rows(
            exclude, others, own, remembered, title=None, report=report
        )
        known.add(row.text for row in rows)
    title = "Selecting" if progress else None
    rows = read_user_rows(
        pool, files, options, trained_with, title=title, report=report
    )
    size = SHORTLIST_FACTOR * count + SHORTLIST_EXTRA
    ranked, total = _shortlist(model, rows, size, known.has)
    if not ranked:
        cause = "it has no text that is not labelled already."
        raise InputError(whole_name(pool, files), cause)
    texts = [plain_form(row.text) for _, row in ranked]
    worth = np.array([value for value, _ in ranked])
    picks = pick_unlike(texts, worth if _doubts(model) else np.ones_like(worth), count)
    hidden = None if progress else True
    bar = tqdm(picks, "Picking", count, leave=False, unit=" texts", disable=hidden)
    chosen = [ranked[i][1] for i in bar]
    selected = _describe(model, chosen)
    report(f"Picked {len(chosen):,} of the pool's {total:,} text(s).")
    if len(chosen) < count:
        report("The others are repeats, or are labelled already.")
    if table is not None:
        write_worksheet(table, chosen, selected, model, report)
    return selected


def _doubts(model: Model | None) -> TypeGuard[Model]:
    """Say whether there is a measure of doubt. A predicted number comes with none."""
    return model is not None and model.task != "regression"


def _shortlist(
    model: Model | None,
    rows: Iterable[UserRow],
    size: int,
    is_known: Callable[[str], bool],
) -> tuple[list[tuple[float, UserRow]], int]:
    """Return the least sure rows, and the number of texts that there were."""
    kept: Shortlist[UserRow] = Shortlist(size)
    total, rng = 0, np.random.default_rng(0)
    for chunk in in_chunks(rows):
        total += len(chunk)
        if _doubts(model):
            worth = uncertainty(model, model.scores([x.text for x in chunk]))
        else:
            worth = rng.random(len(chunk))
        for i in np.flatnonzero(worth > kept.bar):
            if not (is_blank(text := chunk[i].text) or is_known(text)):
                # Texts from one template would otherwise fill the list.
                kept.add(float(worth[i]), _NUMBERS.sub("0", plain_form(text)), chunk[i])
    return kept.ranked(), total


def _describe(model: Model | None, rows: list[UserRow]) -> list[Selected]:
    texts = [row.text for row in rows]
    if not _doubts(model):
        return [Selected(row.line, row.text, (), None) for row in rows]
    threshold = 0 if model.task == "textcat" else None
    scores = model.scores(texts)
    answers = [x.labels for x in model.decide(scores, threshold=threshold)]
    if model.task == "textcat" and model.none_label is not None:
        for i in np.flatnonzero(none_probability(scores) > scores.max(axis=1)):
            answers[i] = (model.none_label,)
    doubts = uncertainty(model, scores).tolist()
    return [
        Selected(row.line, row.text, answer, doubt)
        for row, answer, doubt in zip(rows, answers, doubts, strict=True)
    ]

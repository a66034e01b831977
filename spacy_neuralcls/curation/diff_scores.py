"""For `diff`: whether its rows have labels, and both models' scores on them."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..data.cells import is_blank
from ..data.columns import Columns
from ..data.files.inputs import Inputs
from ..data.formats.reading import open_source
from ..data.options import ReadOptions
from ..evaluation.assessment import read_for_model
from ..evaluation.collect import collect_results
from ..evaluation.metrics import score_results
from ..evaluation.results import LabelResults
from ..evaluation.summary import describe_abstention
from ..messages import InputError, Report, listed, option, silent
from ..models.history import overlap_warning
from .paired import Change, compare_labels, compare_numbers
from .scoring import Scorer
from .user_rows import named_roles

OUTCOMES = {-1: "worse", 0: "same", 1: "better"}


class Scored(NamedTuple):
    """`outcomes` is by line."""

    headline: Change
    per_label: list[Change]
    outcomes: dict[int, str]


def has_labels(
    source: Inputs, files: Sequence[Path], options: ReadOptions, model: Scorer
) -> bool:
    """Whether the first input has a filled column with the name of a label's."""
    if options.label_columns:
        return True
    is_numeric, remembered = model.trained.task == "regression", model.read_options
    columns = Columns(options, remembered, labelled=False, several_files=len(files) > 1)
    with open_source(files[0] if files else source, columns) as opened:
        if opened.format in ("trees", "spacy", "docs"):
            return can_be_scored(model, source, options)
        table = opened.table(silent)
        roles = named_roles(table, Columns(options, remembered, numeric=is_numeric))
        positions = roles.label if roles else []
        return bool(positions) and any(
            i < len(record.cells) and not is_blank(record.cells[i])
            for record in table.records
            for i in positions
        )


def score_both(
    before: Scorer,
    after: Scorer,
    source: Inputs,
    options: ReadOptions,
    none_label: str | None,
    report: Report,
) -> Scored:
    old, new = before.trained, after.trained
    if not (none_label or new.none_label or old.none_label in new.labels):
        none_label = old.none_label
    data = read_for_model(new, source, options, report, none_label=none_label)
    none_label = new.none_label or none_label
    if not {*old.labels, *new.labels, none_label}.intersection(data.labels):
        raise InputError(
            data.path,
            f"neither model has any of its labels, {listed(data.labels)}. Choose "
            f"another {option('label_columns')}, or remove this one.",
        )
    results = []
    for name, model in (("Old", old), ("New", new)):
        own = None if none_label in model.labels else none_label
        results.append(collect_results(model, data, none_label=own))
        if abstention := describe_abstention(score_results(results[-1])):
            report(f"{name} model: {abstention}")
        if warning := overlap_warning(model.history, data.texts):
            report(f"{name} model: Warning: {warning}")
    first, second = results
    if isinstance(first, LabelResults) and isinstance(second, LabelResults):
        headline, per_label, gains = compare_labels(first, second)
    else:
        headline, per_label, gains = compare_numbers(first, second)
    outcomes = map(OUTCOMES.__getitem__, gains.tolist())
    return Scored(headline, per_label, dict(zip(data.lines, outcomes, strict=True)))


def can_be_scored(model: Scorer, source: Inputs, options: ReadOptions) -> bool:
    try:
        read_for_model(model.trained, source, options, silent)
    except InputError:
        return False
    return True

"""For `diff`: whether its rows have labels, and both models' scores on them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..data.cells import is_blank
from ..data.columns import Columns
from ..data.files.inputs import Inputs
from ..data.formats.reading import open_source
from ..data.options import ReadOptions
from ..evaluation.assessment import read_for_model
from ..evaluation.collect import collect_results
from ..evaluation.metrics import score_results
from ..evaluation.summary import describe_abstention
from ..messages import InputError, Report, listed, option, silent
from ..models.model import Model
from .paired import Comparison, compare_labels, compare_numbers
from .user_rows import named_roles

OUTCOMES = {-1: "worse", 0: "same", 1: "better"}


def has_labels(
    source: Inputs, files: Sequence[Path], options: ReadOptions, model: Model
) -> bool:
    """Say whether the first input has a filled column named like a label's."""
    if options.label_columns:
        return True
    is_numeric = model.task == "regression"
    remembered = ReadOptions.of_model(model)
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
    old: Model,
    new: Model,
    source: Inputs,
    options: ReadOptions,
    none_label: str | None,
    report: Report,
) -> tuple[Comparison, dict[int, str]]:
    """Compare the models' scores, and give each row's outcome by its line."""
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
        if warning := results[-1].overlap:
            report(f"{name} model: Warning: {warning}")
    compare: Any = compare_numbers if new.task == "regression" else compare_labels
    comparison = compare(*results)
    outcomes = map(OUTCOMES.__getitem__, comparison.gains.tolist())
    return comparison, dict(zip(data.lines, outcomes, strict=True))


def can_be_scored(model: Model, source: Inputs, options: ReadOptions) -> bool:
    try:
        read_for_model(model, source, options, silent)
    except InputError:
        return False
    return True

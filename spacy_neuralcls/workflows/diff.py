"""Comparing two saved models on one file."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from ..curation.answers import Answer, answer_cells, answer_columns
from ..curation.changes import ChangedAnswer, Diff
from ..curation.diff_scores import can_be_scored, has_labels, score_both
from ..curation.user_rows import (
    Destination,
    UserRow,
    data_files,
    in_chunks,
    make_repeatable,
    read_user_rows,
)
from ..data.files.inputs import Inputs, whole_name
from ..data.formats.output import Added, OutputFormat
from ..data.options import NO_OPTIONS, ReadOptions
from ..messages import InputError, Report, check_type, listed, option, silent
from ..models.loading import AnyModel, load
from ..models.model import Model

# Two numbers count as the same answer if they share so many digits.
COMPARED_DIGITS = 4


def diff(
    old: AnyModel,
    new: AnyModel,
    source: Inputs,
    output: str | Path | None = None,
    *,
    options: ReadOptions = NO_OPTIONS,
    none_label: str | None = None,
    needs_labels: bool = False,
    component: str | None = None,
    output_format: OutputFormat | None = None,
    force: bool = False,
    progress: bool = True,
    report: Report = print,
) -> Diff:
    """Find the answers that differ between two models and, with labels, score both.

    The arguments that are not described here are those of `evaluate` and `predict`.

    Args:
        old: A model, in any form that `spacy_neuralcls.load` takes.
        new: The same, for the same task. It may have other labels.
        source: A file or folder, a list of `Path`s, or rows in memory, with labels or
            without. A list of strings is a list of texts.
        output: A table for the rows that changed, with their own columns.
        options: How to read `source`. By default, as the new model's data was read.
        needs_labels: Refuse a `source` that has no labels.

    Returns:
        A `Diff`, with what `changed`, the `headline` score and whether it `is_worse`.

    Raises:
        ValueError: The input is bad. Nothing is then written.
    """
    check_type("options", options, ReadOptions, "a ReadOptions")
    files = data_files(source, silent)
    source = make_repeatable(source, files)
    old, new = load(old, component=component), load(new, component=component)
    _check_alike(old, new)
    # Each row is read once, with the feature columns of both models.
    needed = (*old.feature_columns, *options.feature_columns)
    options = replace(options, feature_columns=needed)
    inputs = [*files, *old.location.paths, *new.location.paths]
    table = Destination.check(output, output_format, inputs, force=force)
    remembered = ReadOptions.of_model(new)
    title = "Comparing" if progress else None
    rows = read_user_rows(
        source, files, options, remembered, title=title, report=silent
    )
    first, texts, changed = _find_changes(old, new, rows)
    if first is None:
        raise InputError(whole_name(source, files), "there is no text in it.")
    scored = None
    outcomes: dict[int, str] = {}
    if has_labels(source, files, options, new) or (
        needs_labels and can_be_scored(new, source, options)
    ):
        scored, outcomes = score_both(old, new, source, options, none_label, report)
    elif needs_labels:
        raise InputError(
            whole_name(source, files),
            "it has no labels, so neither model can be shown to be worse. If it has, "
            f"give {option('label_columns')}.",
        )
    else:
        report(
            "No labels were found, so only the answers are compared. If a column has "
            f"them, give {option('label_columns')}."
        )
    found = Diff(
        new.task,
        texts,
        [
            ChangedAnswer(r.line, r.text, a, b, outcomes.get(r.line))
            for r, a, b in changed
        ],
        scored.headline if scored else None,
        scored.per_label if scored else [],
        scored.precision if scored else None,
        old.precision,
    )
    for line in ["", *found.summary()]:
        report(line)
    if table is not None:
        rows_changed = [row for row, _, _ in changed]
        _write_table(table, rows_changed, found, new, first.table.names, report)
    return found


def _check_alike(old: Model, new: Model) -> None:
    new.require_scores("diff")
    if old.task != new.task:
        raise ValueError(f"The old model does {old.task}, but the new one {new.task}.")
    if new.task == "regression" and old.labels != new.labels:
        raise ValueError(
            f"The old model predicts {listed(old.labels)}, but the new one "
            f"{listed(new.labels)}."
        )


def _find_changes(
    old: Model, new: Model, rows: Iterable[UserRow]
) -> tuple[UserRow | None, int, list[tuple[UserRow, Answer, Answer]]]:
    """Return the first row, the number of texts, and the rows that changed."""
    first, count, changed = None, 0, []
    for chunk in in_chunks(rows):
        first, count = first or chunk[0], count + len(chunk)
        texts = [row.text for row in chunk]
        answers = _answers(old, texts), _answers(new, texts)
        changed += [x for x in zip(chunk, *answers, strict=True) if x[1] != x[2]]
    return first, count, changed


def _answers(model: Model, texts: list[str]) -> list[Answer]:
    if model.task == "regression":
        rows = model.scores(texts).tolist()
        return [tuple(float(f"{x:.{COMPARED_DIGITS}g}") for x in row) for row in rows]
    return [tuple(sorted(each.labels)) for each in model.predict(texts)]


def _write_table(
    table: Destination,
    rows: list[UserRow],
    found: Diff,
    new: Model,
    header: list[str],
    report: Report,
) -> None:
    task, labels = found.task, new.labels
    added = answer_columns("old", task, labels) + answer_columns("new", task, labels)
    cells = [
        answer_cells(x.old, task) + answer_cells(x.new, task) for x in found.changed
    ]
    if found.headline is not None:
        added.append(Added("outcome", str))
        cells = [[*own, x.outcome] for own, x in zip(cells, found.changed, strict=True)]
    written = [*zip(rows, cells, strict=True)]
    table.write(written, added, prefix="diff", header=header, report=report)

"""Labelling a folder of tables, in parallel. A rerun skips finished parts."""

import os
from collections import Counter
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from tqdm import tqdm

from ..data.files.drafts import remove_dead_drafts
from ..data.files.outputs import Target, check_local
from ..data.formats.detection import TABLES, format_by_name
from ..data.formats.output import OutputFormat
from ..data.formats.writing import choose_format
from ..data.options import ReadOptions
from ..messages import (
    InputError,
    Report,
    check_count,
    listed,
    option,
    printable,
    to_stderr,
)
from ..models.batch.answers import AnswerOptions
from ..models.batch.cluster import run_elsewhere
from ..models.batch.parts import Code, ForeignOutputError, Job, Outcome, Part, Status
from ..models.location import digest, locate
from ..runtime.drift import Traffic

# Readers of Parquet datasets skip a name that starts with a dot.
RECORDS = ".neuralcls"
FAILURES_SHOWN = 5


def predict_folder(
    model: str | Path,
    source: str | Path,
    output: str | Path,
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    code: str | Path | None = None,
    format: str | None = None,
    output_format: OutputFormat | None = None,
    encoding: str = "utf-8",
    no_header: bool = False,
    text_columns: str | Sequence[str] = (),
    top_k: int | None = None,
    probabilities: bool = False,
    threshold: float | None = None,
    component: str | None = None,
    threads: int = 1,
    gpu_id: int = -1,
    force: bool = False,
    progress: bool = True,
    report: Report = to_stderr,
) -> int:
    """Label each table under a folder, as `predict` does. A rerun skips what is done.

    The arguments that are not described here are those of `predict`, for each part.

    Args:
        model: The path of a model's file, a pipeline or the output of `train`, or a
            package's name. Each worker loads it, so it cannot be a loaded model.
        source: The folder of tables.
        output: The folder in which each table is written under its own name.
        scheduler: The address of a Dask scheduler whose workers label the parts.
        workers: How many local processes to start. With neither this nor
            `scheduler`, the parts are labelled in this process.
        code: A Python file that each process imports before it loads the model.
        format: The format of every part. By default, each name's ending gives it.
        output_format: The format to write. By default, that of each part.
        force: Whether to replace outputs that were edited, or that another model or
            other options made.

    Returns:
        The number of rows that this run wrote.

    Raises:
        ValueError: The input is bad. For bad parts, it is raised once all the others
            are written.
    """
    answers = AnswerOptions(top_k, probabilities, threshold)
    if scheduler is not None and workers is not None:
        raise ValueError(
            f"Give either {option('scheduler')} or {option('workers')}, but not both."
        )
    if workers is not None:
        check_count("workers", workers)
    check_local(Path(output))
    source, output = Path(source).resolve(), Path(output).resolve()
    options = ReadOptions(
        format=format, encoding=encoding, no_header=no_header, text_columns=text_columns
    )
    if not isinstance(model, str | os.PathLike):
        raise ValueError(
            "Each worker loads the model itself, so give the path of a saved one, not "
            f"{type(model)}."
        )
    location = locate(model)
    name, saved = location.package or str(location.name.resolve()), location.paths
    module = None if code is None else Code(Path(code).resolve(), digest(Path(code)))
    job = Job(
        name, digest(saved[0]), component, gpu_id, threads, options, answers, module
    )
    parts = _find_parts(source, output, format, output_format, report)
    for part in parts:
        Target(part.target, force=True, inputs=[part.source, *saved], sweep=False)
    _remove_dead_drafts(output)
    due, refused = _plan(parts, job, force, report)
    results = _label(due, job, force, scheduler, workers)
    try:
        with closing(results):
            bar = tqdm(
                results,
                desc="Predicting",
                total=len(due),
                unit=" parts",
                leave=False,
                disable=None if progress else True,
            )
            outcomes, traffic = _gather(bar)
    finally:
        # A worker that was killed or stopped leaves its draft.
        _remove_dead_drafts(output)
    if stale := _stale_outputs(parts, output):
        heading = f"{len(stale):,} earlier output(s) now have no input, and were kept:"
        report(_list_paths(heading, stale))
    ordered = [*refused, *(outcomes[part] for part in due)]
    return _summarise(ordered, traffic, output, report)


def _plan(
    parts: list[Part], job: Job, force: bool, report: Report
) -> tuple[list[Part], list[Outcome]]:
    """Return the parts to label, and the failures of those that must not be."""
    found: dict[Status, list[Part]] = {status: [] for status in Status}
    refused = []
    for part in parts:
        try:
            found[part.status(job, force=force)].append(part)
        except ForeignOutputError:
            raise
        except (InputError, OSError) as error:
            refused.append(part.failure(error))
    if done := found[Status.DONE]:
        report(f"Skipped {len(done):,} part(s) that are already done.")
    if edited := [part.target for part in found[Status.EDITED]]:
        flag = option("force", True)
        heading = f"Kept {len(edited):,} edited output(s), which {flag} would replace:"
        report(_list_paths(heading, edited))
    return found[Status.DUE], refused


def _label(
    parts: list[Part], job: Job, force: bool, scheduler: str | None, workers: int | None
) -> Generator[tuple[Part, Outcome], None, None]:
    if not parts or (scheduler is None and workers is None):
        yield from ((part, part.label(job, force=force)) for part in parts)
        return
    calls = [partial(part.label, job, force=force) for part in parts]
    cause = "its worker died each time, perhaps for lack of memory."
    with closing(run_elsewhere(calls, scheduler=scheduler, workers=workers)) as results:
        for position, outcome in results:
            part = parts[position]
            yield part, outcome or part.failure(InputError(part.source, cause))


def _gather(
    results: Iterable[tuple[Part, Outcome]],
) -> tuple[dict[Part, Outcome], Traffic | None]:
    """Collect each part's outcome, and add up their traffic as it comes."""
    outcomes, total = {}, None
    for part, outcome in results:
        if total is None:
            total = outcome.traffic
        elif outcome.traffic is not None:
            total.merge(outcome.traffic)
        outcomes[part] = outcome._replace(traffic=None)
    return outcomes, total


def _remove_dead_drafts(output: Path) -> None:
    for folder, _, _ in os.walk(output):
        remove_dead_drafts(Path(folder))


def _stale_outputs(parts: list[Part], output: Path) -> list[Path]:
    """List what earlier runs wrote from inputs that are gone or renamed."""
    records = output / RECORDS
    others = set(records.rglob("*.json")) - {part.record for part in parts}
    targets = (output / path.relative_to(records).with_suffix("") for path in others)
    return sorted(filter(Path.is_file, targets))


def _list_paths(heading: str, paths: list[Path]) -> str:
    return printable("\n  ".join([heading, *map(str, paths)]))


def _find_parts(
    source: Path,
    output: Path,
    format: str | None,
    output_format: str | None,
    report: Report,
) -> list[Part]:
    if not source.is_dir():
        raise InputError(source, "there is no such folder.")
    if output.is_relative_to(source) or source.is_relative_to(output):
        cause = "the input and output folders must not lie inside one another."
        raise InputError(output, cause)
    if output.is_file():
        raise InputError(output, "a folder's output must be a folder too.")
    parts, others = [], []
    for path in sorted(filter(Path.is_file, source.rglob("*"))):
        name = path.relative_to(source)
        # These are the marks, checksums and lock files of Spark, Excel and others.
        if any(step.startswith((".", "_", "~$")) for step in name.parts):
            continue
        named = format_by_name(path)
        if not format and named not in TABLES:
            others.append(str(name))
            continue
        input_format = format or str(named)
        kind = output_format or (input_format if input_format in TABLES else "csv")
        if kind != named:
            name = name.with_name(f"{name.stem if named else name.name}.{kind}")
        choose_format(output / name, kind)
        parts.append(Part(path, output / name, output / RECORDS / f"{name}.json", kind))
    if others:
        report(f"Left out files that are not tables: {listed(others)}.")
    if not parts:
        raise InputError(
            source,
            "it holds no CSV, TSV, JSONL, xlsx or Parquet file. For other endings, "
            f"give {option('format')}.",
        )
    [(target, count)] = Counter(part.target for part in parts).most_common(1)
    if count > 1:
        raise InputError(target, f"{count} parts would have this name.")
    return parts


def _summarise(
    outcomes: list[Outcome], traffic: Traffic | None, output: Path, report: Report
) -> int:
    for message, count in Counter(m for o in outcomes for m in o.messages).items():
        report(f"In {count:,} part(s): {message}")
    errors = [outcome.error for outcome in outcomes if outcome.error]
    rows, written = sum(o.rows for o in outcomes), len(outcomes) - len(errors)
    report(printable(f"Wrote {rows:,} row(s) in {written:,} part(s) to {output}."))
    if traffic is not None and (comparison := traffic.describe()):
        report(comparison)
    if errors:
        advice = (
            f"{len(errors):,} part(s) failed, and any earlier outputs of theirs were "
            "kept. Mend them, and run this again."
        )
        raise ValueError("\n".join([advice, *errors[:FAILURES_SHOWN]]))
    return rows

"""Labelling a folder of tables, here or on Dask, so that a rerun goes on."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from tqdm import tqdm

from ..data.files import InputError, listed, printable
from ..data.formats import TABLES, format_by_name
from ..data.options import ReadOptions, column_names
from ..data.targets import choose_format
from ..data.writers import OutputFormat
from ..runtime.loading import BEST_FOLDER, digest, load_file
from .cluster import run_on_dask
from .parts import Job, Outcome, Part
from .predict import to_stderr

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
    format: str | None = None,
    output_format: OutputFormat | None = None,
    encoding: str = "utf-8",
    text_columns: str | Sequence[str] = (),
    component: str | None = None,
    threads: int = 1,
    gpu_id: int = -1,
    force: bool = False,
    progress: bool = True,
    report: Callable[[str], None] = to_stderr,
) -> int:
    """Write each table under `source` to `output`, and count the rows of this run.

    Bad parts raise `ValueError` once all the others are written.
    """
    if scheduler is not None and workers is not None:
        raise ValueError("Give either --scheduler or --workers, but not both.")
    if workers is not None and workers < 1:
        raise ValueError(f"--workers must be at least 1, but is {workers}.")
    source, output = Path(source).resolve(), Path(output).resolve()
    options = ReadOptions(
        format=format, encoding=encoding, text_columns=column_names(text_columns)
    )
    name, location = _locate(model)
    job = Job(name, digest(location), component, gpu_id, threads, options)
    parts = _find_parts(source, output, format, output_format, report)
    todo = [part for part in parts if not part.is_done(job, force=force)]
    if done := len(parts) - len(todo):
        report(f"Skipped {done:,} part(s) that are already done.")
    calls = [partial(part.label, job) for part in todo]
    results: Iterator[tuple[int, Outcome]] = enumerate(call() for call in calls)
    if calls and (scheduler is not None or workers is not None):
        results = run_on_dask(calls, scheduler=scheduler, workers=workers)
    bar = {"desc": "Predicting", "unit": " parts", "leave": False}
    outcomes = dict(tqdm(results, total=len(todo), disable=not progress or None, **bar))
    return _sum_up([outcomes[i] for i in range(len(todo))], output, report)


def _locate(model: str | Path) -> tuple[str, Path]:
    """The name by which a worker loads the model, and its file or folder."""
    path = Path(model).resolve()
    if load_file(path):
        return str(path), path / BEST_FOLDER if (path / BEST_FOLDER).is_dir() else path
    # This imports spaCy and torch.
    from .models import find_pipeline

    folder, is_package = find_pipeline(model)
    return str(model if is_package else folder.resolve()), folder


def _find_parts(
    source: Path,
    output: Path,
    format: str | None,
    output_format: str | None,
    report: Callable[[str], None],
) -> list[Part]:
    if not source.is_dir():
        raise InputError(source, None, "there is no such folder.")
    if output.is_relative_to(source) or source.is_relative_to(output):
        cause = "the input and output folders must not lie inside one another."
        raise InputError(output, None, cause)
    if output.is_file():
        raise InputError(output, None, "a folder's output must be a folder too.")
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
        kind = output_format or format or str(named)
        kind = kind if output_format or kind in TABLES else "csv"
        if kind != named:
            name = name.with_name(f"{name.stem if named else name.name}.{kind}")
        choose_format(output / name, kind)
        parts.append(Part(path, output / name, output / RECORDS / f"{name}.json", kind))
    if others:
        report(f"Left out files that are not tables: {listed(others)}.")
    if not parts:
        cause = "it holds no CSV, TSV, JSONL, xlsx or Parquet file."
        raise InputError(source, None, f"{cause} For other endings, give --format.")
    [(target, count)] = Counter(part.target for part in parts).most_common(1)
    if count > 1:
        raise InputError(target, None, f"{count} parts would have this name.")
    return parts


def _sum_up(
    outcomes: list[Outcome], output: Path, report: Callable[[str], None]
) -> int:
    for message, count in Counter(m for o in outcomes for m in o.messages).items():
        report(f"In {count:,} part(s): {message}")
    errors = [outcome.error for outcome in outcomes if outcome.error]
    rows, written = sum(o.rows for o in outcomes), len(outcomes) - len(errors)
    report(printable(f"Wrote {rows:,} row(s) in {written:,} part(s) to {output}."))
    if errors:
        advice = f"{len(errors):,} part(s) failed. Mend them, and run this again."
        raise ValueError("\n".join([advice, *errors[:FAILURES_SHOWN]]))
    return rows

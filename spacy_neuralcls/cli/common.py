"""What the commands share: their options, and errors without tracebacks."""

import json
import re
import shlex
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Annotated

import typer
from typer import Argument, Option

from ..data.formats.output import OutputFormat
from ..data.options import Task
from ..defaults import MODEL_FILE

LabelledFiles = Annotated[
    list[Path], Argument(exists=True, help="Labelled files or folders, read as one.")
]
ModelName = Annotated[
    str, Argument(help="A trained pipeline: its folder, or an installed package.")
]
ModelOrFile = Annotated[
    str, Argument(help="A model.ncls file, a trained pipeline's folder, or a package.")
]
Component = Annotated[
    str | None, Option(help="Which classifier, if the pipeline has several.")
]
FileFormat = Annotated[
    str | None,
    Option(
        "--format",
        help="Such as csv, jsonl or, for plain texts, lines. By default, the file's "
        "name gives it.",
    ),
]
TableFormat = Annotated[
    OutputFormat | None, Option(help="By default, taken from the output's name.")
]
Encoding = Annotated[str, Option(help="The file's text encoding.")]
NoHeader = Annotated[
    bool,
    Option(
        "--no-header", help="A table's first row is data. Columns go by number, from 1."
    ),
]
TextColumns = Annotated[
    list[str] | None,
    Option("--text-column", help="The column with the text. Repeat it for several."),
]
LabelColumns = Annotated[
    list[str] | None,
    Option(
        "--label-column",
        help="The column with the label. Repeat it for levels, or for 0/1 columns.",
    ),
]
LabelSeparator = Annotated[
    str | None, Option(help="For multi-label data: what separates a cell's labels.")
]
RenameLabels = Annotated[
    list[str] | None,
    Option(
        "--rename-label",
        metavar="OLD=NEW",
        help="Rename a label, or merge it into another. Repeatable.",
    ),
]
DropLabels = Annotated[
    list[str] | None,
    Option("--drop-label", metavar="NAME", help="Leave a label out. Repeatable."),
]
Xpos = Annotated[
    bool, Option("--xpos", help="CoNLL-U: take the tag from XPOS, not UPOS.")
]
FunctionTags = Annotated[
    bool, Option("--function-tags", help="Trees: keep NP-SBJ, and not just NP.")
]
Lang = Annotated[str, Option(help="The language whose tokenizer to use.")]
DevFile = Annotated[
    Path | None,
    Option(exists=True, help="A file or folder. By default, rows are held out."),
]
TaskName = Annotated[
    Task | None,
    Option(help="By default, as the labels show. Never regression or parser."),
]
Base = Annotated[
    Path | None, Option(help="A base from pretrain. By default, English has its own.")
]
NoBase = Annotated[bool, Option("--no-base", help="Start with no pretrained weights.")]
Vectors = Annotated[
    str | None, Option(help="A spaCy package or folder with word vectors.")
]
AllVectors = Annotated[
    bool, Option("--all-vectors", help="Keep every vector, not just those that matter.")
]
Precision = Annotated[
    float | None, Option(help="Abstain so that this share of answers is right: 0.95.")
]
NoneLabel = Annotated[
    str | None,
    Option(metavar="NAME", help="The label of rows that belong to no class."),
]
Balance = Annotated[
    bool, Option("--balance", help="Weight rare labels as much as common ones.")
]
ModelFolder = Annotated[
    Path, Option("--output", "-o", help="The folder for the model.")
]
WeightColumn = Annotated[
    str | None, Option(help="A column that says how much each row counts.")
]
FeatureColumns = Annotated[
    list[str] | None,
    Option(
        "--feature-column",
        metavar="NAME",
        help="A number or category to read beside the text. Repeatable.",
    ),
]
Seed = Annotated[int, Option(help="The seed of the split and of training.")]
GpuId = Annotated[int, Option(help="The GPU to use, or -1 for the CPU.")]
Force = Annotated[bool, Option("--force", help="Replace the output if it exists.")]


def chosen_base(base: Path | None, no_base: bool) -> Path | bool:
    """Join the flags `--base` and `--no-base` into the argument `base`."""
    if base and no_base:
        raise typer.BadParameter("it contradicts --base.", param_hint="--no-base")
    return base or not no_base


def label_pairs(renames: list[str] | None) -> tuple[tuple[str, str], ...]:
    """Split at the last "=", since a file's label may hold one, as "<=50K" does."""
    pairs = []
    for rename in renames or ():
        old, _, new = rename.rpartition("=")
        if not (old.strip() and new.strip()):
            cause = f"expected OLD=NEW, found {rename!r}."
            raise typer.BadParameter(cause, param_hint="--rename-label")
        pairs.append((old, new))
    return tuple(pairs)


def shell_quote(word: str | Path) -> str:
    """Quote `word` as one argument of a command that the user may paste."""
    text = str(word)
    if sys.platform != "win32":
        return shlex.quote(text)
    # Both cmd and PowerShell take double quotes, which no Windows path can hold.
    return text if re.fullmatch(r"[\w./\\:-]+", text) else f'"{text}"'


def say_what_next(output: Path, dev: Path | None, *, parser: bool = False) -> None:
    from ..models.history import FOLDS_KEY, META_KEY, UNMEASURED_KEY

    path, dev = output / "model-best", dev or output / "corpus/dev.spacy"
    model, held_out = shell_quote(path), shell_quote(dev)
    record = json.loads((path / "meta.json").read_bytes())[META_KEY]
    if FOLDS_KEY in record:
        held_out = "TEST_FILE"
    use = f"predict {model} NEW_FILE --output predictions.csv"
    if parser:
        use = f'parse {model} "Some text."'
    if (file := path.with_name(MODEL_FILE)).is_file():
        typer.echo(f"\nWrote {file}, which is all that a server needs.", nl=False)
    aim, check = "see its errors", f"evaluate {model} {held_out} --report report.html"
    if record.get(UNMEASURED_KEY):
        aim = "pick texts for a person"
        check = f"select {model} NEW_FILE --output next.csv"
    typer.echo(
        f"\nSaved {path}. To {aim}, and to label new texts:\n"
        f"  neuralcls {check}\n"
        f"  neuralcls {use}"
    )


@contextmanager
def plain_errors() -> Iterator[None]:
    """Print a `ValueError` or an `OSError`, which the user can fix, and exit."""
    try:
        with _exit_on_termination():
            yield
    except BrokenPipeError:
        # Typer ends quietly when a reader such as `head` has had enough.
        raise
    except (ValueError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


@contextmanager
def _exit_on_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into `SystemExit`, so that drafts are removed.

    A signal that is ignored, as under `nohup`, stays ignored.
    """
    numbers = [
        number
        for number in signal.Signals
        if number.name in ("SIGTERM", "SIGHUP")
        and signal.getsignal(number) is signal.SIG_DFL
        and threading.current_thread() is threading.main_thread()
    ]
    for number in numbers:
        signal.signal(number, _exit)
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)


def _exit(number: int, frame: FrameType | None) -> None:
    raise SystemExit(128 + number)

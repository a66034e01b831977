from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal, get_args

import spacy
from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ..data.categories import rows_to_docs
from ..data.columns import Columns
from ..data.conllu import read_conllu
from ..data.files import InputError, read_text, write_atomically
from ..data.jsonl import read_jsonl
from ..data.tables import read_table
from ..data.treebank import TreeLabels, read_treebank

Format = Literal["csv", "tsv", "jsonl", "conllu", "trees"]

FORMATS: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".conllu": "conllu",
    ".ptb": "trees",
    ".mrg": "trees",
    ".trees": "trees",
}
_ROW_OPTIONS = ("text_column", "label_column", "label_separator")
# The options that only some formats take.
OPTIONS: dict[Format, tuple[str, ...]] = {
    "csv": _ROW_OPTIONS,
    "tsv": _ROW_OPTIONS,
    "jsonl": _ROW_OPTIONS,
    "conllu": ("xpos",),
    "trees": ("tree_labels",),
}


def convert(
    source: str | Path,
    output: str | Path,
    *,
    format: Format | None = None,
    lang: str = "en",
    encoding: str = "utf-8",
    text_column: str | None = None,
    label_column: str | None = None,
    label_separator: str | None = None,
    xpos: bool = False,
    tree_labels: TreeLabels | None = None,
    force: bool = False,
    report: Callable[[str], None] = print,
) -> Path:
    """Turn a labelled file into a `.spacy` file, and return that file's path.

    `output` is a `.spacy` file or a folder. `report` is told of each decision
    about the data. Bad input raises `ValueError` and writes nothing.
    """
    source = Path(source)
    output = _output_file(source, Path(output), force)
    text = read_text(source, encoding)
    format = format or _format(source, text)
    _check_options(
        source,
        format,
        text_column=text_column,
        label_column=label_column,
        label_separator=label_separator,
        xpos=xpos or None,
        tree_labels=tree_labels,
    )
    nlp = _blank(source, lang)
    docs: Iterator[Doc]
    if format == "conllu":
        docs = read_conllu(source, text, nlp.vocab, xpos=xpos)
    elif format == "trees":
        docs = read_treebank(source, text, nlp.vocab, labels=tree_labels, report=report)
    else:
        columns = Columns(text_column, label_column)
        if format == "jsonl":
            rows = read_jsonl(source, text, columns)
        else:
            rows = read_table(source, text, columns, tsv=format == "tsv")
        docs = rows_to_docs(source, rows, nlp, separator=label_separator, report=report)
    doc_bin = DocBin(docs=docs)
    write_atomically(output, doc_bin.to_bytes())
    report(f"Wrote {len(doc_bin):,} Doc(s) to {output}.")
    return output


def _output_file(source: Path, output: Path, force: bool) -> Path:
    if output.is_dir() or not output.suffix:
        output = output / f"{source.stem}.spacy"
    if output.suffix != ".spacy":
        raise InputError(output, None, "the output must be a .spacy file or a folder.")
    if output.exists() and output.samefile(source):
        raise InputError(output, None, "the output would replace the input.")
    if output.exists() and not force:
        raise InputError(output, None, "already exists. Use --force to replace it.")
    return output


def _format(source: Path, text: str) -> Format:
    suffix = source.suffix.lower()
    if suffix == ".txt":
        # Treebanks and spreadsheets' tab-separated exports both use this ending.
        return "trees" if text.lstrip().startswith("(") else "tsv"
    if suffix not in FORMATS:
        known = ", ".join(OPTIONS)
        cause = f"its name does not show its format. Give --format: one of {known}."
        raise InputError(source, None, cause)
    return FORMATS[suffix]


def _check_options(source: Path, format: Format, **options: object) -> None:
    if format not in OPTIONS:
        cause = f"--format must be one of {', '.join(OPTIONS)}, but is {format!r}."
        raise InputError(source, None, cause)
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is not None and name not in OPTIONS[format]:
            cause = (
                f"{flag} does not apply to {format}. Leave it out, or give --format."
            )
            raise InputError(source, None, cause)
    if options["tree_labels"] not in (None, *get_args(TreeLabels)):
        raise InputError(source, None, "--tree-labels must be syntax or classes.")
    if options["label_separator"] == "":
        raise InputError(source, None, "--label-separator cannot be empty.")


def _blank(source: Path, lang: str) -> Language:
    try:
        return spacy.blank(lang)
    except ImportError as error:
        cause = f"cannot tokenize with --lang {lang}: {error}"
        raise InputError(source, None, cause) from None

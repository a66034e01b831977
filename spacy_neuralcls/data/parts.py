"""Each file of a data set as rows, before anything is decided about its labels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import Doc

from ..messages import InputError, Report, option, printable, silent
from .cells import Table
from .columns import Columns, check_chosen
from .files.inputs import Texts
from .formats.conllu import read_conllu
from .formats.detection import check_options
from .formats.docbins import copy_docs, docs_to_rows, read_docs
from .formats.reading import Source, open_source
from .formats.treebank import read_treebank
from .labels.categories import Reading
from .options import NO_OPTIONS, ReadOptions, Task, TreeLabels
from .places import file_line
from .rows import NoRowsError, Row, Totals, read_rows

# So many files may say the same, of the hundreds that a treebank has.
MAX_REPEATS = 3


class Part(NamedTuple):
    """The rows of one file. `options` names the columns that were used.

    With `annotated`, the labels are tags or trees, in each row's Doc.
    """

    path: Path
    rows: list[Row]
    options: ReadOptions
    annotated: bool = False


def read_parts(
    files: Sequence[Path], reading: Reading, columns: Columns, task: Task | None
) -> list[Part]:
    """Read the rows of each file. Among several files, an empty one is left out."""
    several = len(files) > 1
    columns = replace(columns, several_files=several)
    parts, refusals, totals = [], [], Totals()
    said: Counter[str] = Counter()
    for path in files:
        report = _prefixed(reading.report, path, said) if several else reading.report
        try:
            if several and not path.stat().st_size and path.is_file():
                raise NoRowsError(path, "the file is empty.")
            with open_source(path, columns) as source:
                # A dev file shares its options with a file of perhaps another format.
                if not reading.known:
                    refusals += _refusal(source)
                if len(refusals) == len(files):
                    raise refusals[0]
                own = replace(reading, path=path, report=report)
                part = _read(source, own, task, totals)
        except NoRowsError:
            if not several:
                raise
            report("Left out, since it has no rows.")
            continue
        if several:
            rows = [row._replace(line=file_line(path, row.line)) for row in part.rows]
            part = part._replace(rows=rows)
        parts.append(part)
    for message, count in said.items():
        if count > MAX_REPEATS:
            reading.report(
                printable(f"{count - MAX_REPEATS:,} more file(s): {message}")
            )
    if not parts:
        raise InputError(reading.path, "none of the files has a row.")
    if several:
        used = {part.path: part.options for part in parts}
        check_chosen(reading.path, columns.asked, used)
    return parts


def read_memory_part(
    rows: Texts, reading: Reading, columns: Columns, task: Task | None
) -> Part:
    """Read rows in memory."""
    with open_source(rows, columns) as source:
        if not reading.known:
            check_options(source.path, source.format, columns.asked)
        return _read(source, reading, task, Totals())


def _prefixed(report: Report, path: Path, said: Counter[str]) -> Report:
    def say(message: str) -> None:
        # How a file was read is news only at first. A warning always names its file.
        said[message] += message.startswith(("Read ", "Found "))
        if said[message] <= MAX_REPEATS:
            report(printable(f"{path}: {message}"))

    return say


def _refusal(source: Source) -> list[InputError]:
    """List the error from `check_options`, if any. Only one file needs to pass."""
    try:
        check_options(source.path, source.format, source.columns.asked)
    except InputError as error:
        return [error]
    return []


def _read(source: Source, reading: Reading, task: Task | None, totals: Totals) -> Part:
    if source.format == "conllu":
        return _conllu(source, reading, task)
    if source.format == "trees":
        return _trees(source, reading, task)
    if source.format in ("spacy", "docs"):
        return _docs(source, reading, task)
    if task == "tagger":
        kind = "a table" if source.format == "rows" else source.format
        raise InputError(
            source.path,
            f"a tagger needs a tag for each word, which {kind} lacks. Use CoNLL-U, "
            "trees or a .spacy file.",
        )
    if task == "parser" and source.format == "rows":
        raise InputError(source.path, "a parser needs Docs with trees.")
    if task == "parser":
        raise InputError(
            source.path,
            "a parser needs bracketed trees. If this file holds them, give "
            f"{option('format', 'trees')}.",
        )
    table = source.table(reading.report)
    if source.format == "fasttext":
        return _fasttext(source, table, task, totals)
    return Part(table.path, *read_rows(table, source.columns, reading.report, totals))


def _fasttext(source: Source, table: Table, task: Task | None, totals: Totals) -> Part:
    rows, _ = read_rows(table, Columns(NO_OPTIONS, NO_OPTIONS), silent, totals)
    if all(row.label is None for row in rows):
        raise InputError(
            source.path,
            "no line has a __label__. If this is not fastText, give "
            f"{option('format')}.",
        )
    if task == "regression":
        rows = [r._replace(label={"label": " ".join(r.label or ())}) for r in rows]
    return Part(source.path, rows, NO_OPTIONS)


def _conllu(source: Source, reading: Reading, task: Task | None) -> Part:
    if task not in (None, "tagger"):
        cause = f"CoNLL-U has tags for words, and no labels for the task {task}."
        raise InputError(source.path, cause)
    xpos = source.columns.asked.xpos or source.columns.remembered.xpos
    numbered = read_conllu(source.path, source.lines, reading.nlp.vocab, xpos=xpos)
    return _annotated(source.path, numbered)._replace(options=ReadOptions(xpos=xpos))


def _trees(source: Source, reading: Reading, task: Task | None) -> Part:
    labels = source.columns.asked.tree_labels
    if task is not None:
        needed: TreeLabels = "syntax" if task in ("tagger", "parser") else "classes"
        if labels not in (None, needed):
            cause = f"the task {task} needs {option('tree_labels', needed)}."
            raise InputError(source.path, cause)
        labels = needed
    options = source.columns.asked, source.columns.remembered
    function_tags = any(each.function_tags for each in options)
    labels, trees = read_treebank(
        source.path,
        source.lines,
        reading.nlp.vocab,
        labels=labels,
        function_tags=function_tags,
        report=reading.report,
    )
    if labels == "syntax":
        part = _annotated(source.path, [(line, doc) for line, _, doc in trees])
        return part._replace(options=ReadOptions(function_tags=function_tags))
    rows = [Row(line, doc.text, [root], doc=doc) for line, root, doc in trees]
    if task == "regression":
        rows = [row._replace(label={"label": row.label[0]}) for row in rows]
    return Part(source.path, rows, NO_OPTIONS)


def _docs(source: Source, reading: Reading, task: Task | None) -> Part:
    path, vocab = source.path, reading.nlp.vocab
    if source.format == "docs":
        numbered = list(copy_docs(source.rows, vocab))
    else:
        numbered = list(enumerate(read_docs(path, source.file, vocab), 1))
    docs = [doc for _, doc in numbered]
    if not docs:
        raise NoRowsError(path, "there are no Docs in it.")
    if task == "parser":
        return _annotated(path, numbered)
    if task != "tagger" and any(doc.cats for doc in docs):
        return Part(path, docs_to_rows(path, numbered, task), NO_OPTIONS)
    if task in (None, "tagger") and any(t.tag for doc in docs for t in doc):
        return _annotated(path, numbered)
    places = {None: "doc.cats or token.tag_", "tagger": "token.tag_"}
    raise InputError(path, f"no Doc has labels in {places.get(task, 'doc.cats')}.")


def _annotated(path: Path, numbered: Iterable[tuple[int, Doc]]) -> Part:
    rows = [Row(line, "", None, doc=doc) for line, doc in numbered]
    return Part(path, rows, NO_OPTIONS, annotated=True)

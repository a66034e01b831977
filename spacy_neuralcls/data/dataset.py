"""A labelled file of any format, as gold Docs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import get_args

from spacy.language import Language
from spacy.tokens import Doc

from .categories import Gold, Reading, classes, numbers
from .columns import Columns
from .conllu import read_conllu
from .docbins import docs_to_rows, read_docs
from .files import InputError, listed
from .formats import check_options
from .options import NO_OPTIONS, ReadOptions, Task, TreeLabels
from .review import check_label_count, review_unseen
from .rows import Row, read_rows
from .sources import Source, open_source
from .treebank import gold_trees, read_treebank


@dataclass
class Dataset:
    """`lines` has each Doc's line or row. `options` names the columns that were used.

    `labels` is the file's labels, tags or phrases' labels, sorted, or for regression
    the names of its numbers.
    """

    path: Path
    task: Task
    docs: list[Doc]
    labels: list[str]
    lines: list[int]
    options: ReadOptions


def read_dataset(
    path: Path,
    nlp: Language,
    options: ReadOptions = NO_OPTIONS,
    *,
    task: Task | None = None,
    known_labels: Sequence[str] | None = None,
    remembered: ReadOptions | None = None,
    spellings: Sequence[str] = (),
    report: Callable[[str], None],
) -> Dataset:
    """Read a labelled file, and tell `report` of each decision about it.

    Without `known_labels` it is a training file, refused unless a model can learn
    from it. Labels take the spelling of `known_labels` or `spellings`. `remembered`
    is the options of training, which apply where they fit and `options` is silent.
    """
    if task not in (None, *get_args(Task)):
        cause = f"--task must be one of {', '.join(get_args(Task))}, but is {task!r}."
        raise InputError(path, None, cause)
    remembered = remembered or NO_OPTIONS
    known = list(dict.fromkeys([*(known_labels or ()), *spellings]))
    reading = Reading(path, nlp, known_labels, known, report)
    columns = Columns(options, remembered, numeric=task == "regression")
    with open_source(path, columns) as source:
        # A dev file shares its options with a training file of perhaps another format.
        if not known_labels:
            check_options(path, source.format, options)
        if source.format == "conllu":
            options = replace(options, xpos=options.xpos or remembered.xpos)
            gold = _conllu(source, reading, task, options.xpos)
        elif source.format == "trees":
            gold = _trees(source, reading, task, options)
        elif source.format == "spacy":
            gold = _docbin(source, reading, task)
        else:
            gold, options = _table(source, reading, task)
    return Dataset(path, gold.task, gold.docs, gold.labels, gold.lines, options)


def _table(
    source: Source, reading: Reading, task: Task | None
) -> tuple[Gold, ReadOptions]:
    path, options = source.path, source.columns.asked
    if task == "tagger":
        cause = f"a tagger needs a tag for each word, which {source.format} lacks."
        raise InputError(path, None, f"{cause} Use CoNLL-U, trees or a .spacy file.")
    if task == "parser":
        cause = "a parser needs bracketed trees. If this file holds them,"
        raise InputError(path, None, f"{cause} give --format trees.")
    separator = options.label_separator
    if separator and task in ("textcat", "regression"):
        cause = f"--label-separator is for multi-label data, but the task is {task}."
        raise InputError(path, None, cause)
    table = source.table(reading.report)
    if source.format == "fasttext":
        rows, _ = read_rows(table, Columns(NO_OPTIONS, NO_OPTIONS), lambda _: None)
        if all(row.label is None for row in rows):
            cause = "no line has a __label__. If this is not fastText, give --format."
            raise InputError(path, None, cause)
        if task == "regression":
            rows = [r._replace(label={"label": " ".join(r.label or ())}) for r in rows]
    else:
        rows, options = read_rows(table, source.columns, reading.report)
    if task == "regression":
        return numbers(reading, rows), options
    remembered = source.columns.remembered.label_separator
    if separator is None and remembered and task != "textcat":
        cells = (row.label for row in rows if isinstance(row.label, str))
        separator = remembered if any(remembered in cell for cell in cells) else None
        task = "multilabel"
    gold = classes(reading, rows, task, separator)
    return gold, replace(options, label_separator=gold.separator)


def _conllu(source: Source, reading: Reading, task: Task | None, xpos: bool) -> Gold:
    if task not in (None, "tagger"):
        cause = f"CoNLL-U has tags for words, and no labels for the task {task}."
        raise InputError(source.path, None, cause)
    numbered = read_conllu(source.path, source.lines, reading.nlp.vocab, xpos=xpos)
    return _tags(reading, numbered)


def _trees(
    source: Source, reading: Reading, task: Task | None, options: ReadOptions
) -> Gold:
    labels = options.tree_labels
    if task is not None:
        needed: TreeLabels = "syntax" if task in ("tagger", "parser") else "classes"
        if labels not in (None, needed):
            cause = f"the task {task} needs --tree-labels {needed}."
            raise InputError(source.path, None, cause)
        labels = needed
    labels, trees = read_treebank(
        source.path,
        source.lines,
        reading.nlp.vocab,
        labels=labels,
        report=reading.report,
    )
    if labels == "syntax":
        numbered = [(line, doc) for line, _, doc in trees]
        return (gold_trees if task == "parser" else _tags)(reading, numbered)
    rows = [Row(line, doc.text, [root], doc=doc) for line, root, doc in trees]
    if task == "regression":
        return numbers(reading, [r._replace(label={"label": r.label[0]}) for r in rows])
    return classes(reading, rows, task, None)


def _docbin(source: Source, reading: Reading, task: Task | None) -> Gold:
    path = source.path
    docs = list(read_docs(path, source.file, reading.nlp.vocab))
    if not docs:
        raise InputError(path, None, "there are no Docs in it.")
    if task == "parser":
        return gold_trees(reading, list(enumerate(docs, 1)))
    if task != "tagger" and any(doc.cats for doc in docs):
        rows = docs_to_rows(path, docs, task)
        if task == "regression":
            return numbers(reading, rows)
        return classes(reading, rows, task, None)
    if task in (None, "tagger") and any(t.tag for doc in docs for t in doc):
        return _tags(reading, enumerate(docs, 1))
    lack = {None: "doc.cats or token.tag_", "tagger": "token.tag_"}.get(
        task, "doc.cats"
    )
    raise InputError(path, None, f"no Doc has labels in {lack}.")


def _tags(reading: Reading, numbered: Iterable[tuple[int, Doc]]) -> Gold:
    pairs = list(numbered)
    reading.skip([line for line, doc in pairs if not len(doc)], "text")
    pairs = [(line, doc) for line, doc in pairs if len(doc)]
    tags = [token.tag_ for _, doc in pairs for token in doc if token.tag]
    names = sorted(set(tags))
    if reading.known is None:
        if len(names) < 2:
            cause = (
                f"a tagger needs two or more tags, but the words have {listed(names)}."
            )
            raise InputError(reading.path, None, cause)
        check_label_count(reading.path, names)
    elif reading.known and not names:
        raise InputError(reading.path, None, "no word has a tag.")
    reading.report(f"Found {len(names):,} tag(s): {listed(names)}.")
    if reading.known:
        review_unseen([tags], reading.known, report=reading.report)
    return Gold("tagger", [doc for _, doc in pairs], names, [line for line, _ in pairs])

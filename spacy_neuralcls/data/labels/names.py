"""A list of labels' names, each with a description or none, as users write them."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...messages import InputError, Report, listed, option
from ..cells import cell_text
from ..columns import Columns
from ..files.inputs import Texts, is_path, source_name
from ..formats.detection import format_by_name
from ..formats.reading import open_source
from ..limits import MAX_LABEL_CHARS, MAX_LABELS
from ..options import NO_OPTIONS, ReadOptions
from .spellings import LabelEdits, fold

# The words by which a header's cells are known, the most telling first.
NAME_HEADINGS = "label queue category intent topic class tag team department name"
DESCRIPTION_HEADINGS = "description definition meaning covers details examples notes"
# A title may take the rows above the header.
HEADER_ROWS = 5
# A name may have a row for each of its descriptions.
MAX_ROWS = 10 * MAX_LABELS

# An empty row, a rule under a heading, or Markdown's fence.
_NO_NAME = re.compile(r"|[-=]{3,}|```\w*")
_BULLET = re.compile(r"^[-*•]\s+")
_CAMEL_JOINTS = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_PUNCTUATION = re.compile(r"""[\s_/\\|.,:;>=?!()\[\]"\u2013\u2014-]+""")

# A row's line, and its cells as text.
Row = tuple[int, list[str]]


def in_words(name: str) -> str:
    """Write a name such as `card_not_working` or `CardNotWorking` as plain words."""
    return fold(_PUNCTUATION.sub(" ", _CAMEL_JOINTS.sub(" ", name)))


def read_names(source: Texts, options: ReadOptions, report: Report) -> dict[str, str]:
    """Read each label's description, which is empty if it has none.

    Args:
        source: A file with a name on each line, or a table of `label` and
            `description`. In memory: such a table, a list of names or of pairs, or a
            dict of descriptions by name.
        options: The encoding, and any labels to rename or drop.
        report: Called with a line for each decision.
    """
    path, rows = source_name(source), _read_rows(source, options.encoding, report)
    pairs = _pick_columns(path, rows)
    edits = LabelEdits(path, options, NO_OPTIONS).edits
    renames = {fold(old): new for old, new in edits.items()}
    spellings: dict[str, str] = {}
    names: dict[str, str] = {}
    for line, (given, description) in pairs:
        if not given:
            raise InputError(path, "this row has no label's name.", line)
        if len(given) > MAX_LABEL_CHARS:
            cause = f"a name has at most {MAX_LABEL_CHARS:,} characters."
            raise InputError(path, cause, line)
        if (name := renames.get(fold(given), given)) is not None:
            name = spellings.setdefault(fold(name), name)
            names[name] = f"{names.get(name, '')}\n{description}".strip()
    if not names:
        raise InputError(path, "there is no label's name in it.")
    if len(names) > MAX_LABELS:
        raise InputError(path, f"it has more than {MAX_LABELS:,} names.")
    described = sum(map(bool, names.values()))
    report(
        f"Read {len(names):,} name(s), {described:,} with a description: "
        f"{listed([*names])}."
    )
    return names


def _read_rows(source: Texts, encoding: str, report: Report) -> list[Row]:
    """Read the rows that are not empty, with any header among them."""
    path, format = source_name(source), None
    if is_path(source) and path.suffix.lower() == ".json":
        # The reader of tables takes only objects, and names any fault in the file.
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(path.read_bytes()), list | dict):
                source = value
    if isinstance(source, Mapping) and not _is_dict_of_columns(source):
        source = [*source.items()]
    if isinstance(source, list | tuple) and not any(map(_is_object, source)):
        entries = (x if isinstance(x, list | tuple) else [x] for x in source)
        source = [dict(zip(("label", "description"), x, strict=False)) for x in entries]
    if is_path(source):
        format = format_by_name(path) or "lines"
    is_bare = format in ("csv", "tsv", "xlsx")
    options = ReadOptions(format=format, encoding=encoding, no_header=is_bare)
    with open_source(source, Columns(options, NO_OPTIONS, labelled=False)) as opened:
        table = opened.table(report)
        rows = [
            (line, [cell_text(path, line, cell).strip() for cell in cells])
            for line, cells, _ in islice(table.records, MAX_ROWS + 1)
        ]
    if len(rows) > MAX_ROWS:
        raise InputError(path, f"it has more than {MAX_ROWS:,} rows.")
    rows = [row for row in rows if not _NO_NAME.fullmatch("".join(row[1]))]
    if format == "lines":
        return _split_lines(rows)
    return rows if is_bare or len(table.names) == 1 else [(1, table.names), *rows]


def _is_object(item: object) -> bool:
    return isinstance(item, Mapping)


def _is_dict_of_columns(source: Mapping) -> bool:
    return not any(isinstance(value, str | None) for value in source.values())


def _split_lines(rows: list[Row]) -> list[Row]:
    """Split at tabs or, under a header such as `label,description`, as that is."""
    header = re.fullmatch(r"(?i)\w+([,;]) ?description", rows[0][1][0] if rows else "")
    delimiter = header[1] if header else "\t"
    return [
        (line, [x.strip() for x in _BULLET.sub("", cells[0]).split(delimiter)])
        for line, cells in rows
    ]


def _pick_columns(path: Path, rows: list[Row]) -> list[Row]:
    """Give the name and the description in each row under the header, if any."""
    start = _find_header(rows)
    filled = sorted({i for _, cells in rows for i, cell in enumerate(cells) if cell})
    if not filled:
        return []
    name, *described = filled
    if start is not None:
        line, header = rows[start]
        rows = rows[start + 1 :]
        if "text" in map(fold, header) and "description" not in map(fold, header):
            cause = f"{option('labels')} takes the labels' names, not labelled texts."
            raise InputError(path, cause, line)
        headed = _headed(header, DESCRIPTION_HEADINGS)
        others = [i for i in filled if i not in headed] or filled
        named = (i for i in _headed(header, NAME_HEADINGS) if i in others)
        name = next(named, others[0])
        # An unquoted comma puts the rest of a description under no heading.
        described = headed + [i for i in filled if i >= len(header) or not header[i]]
        described = [i for i in described if i > name or i in headed]
        if not headed and len(filled) == 2:
            described = [i for i in filled if i > name]

    def joined(cells: list[str], columns: Iterable[int]) -> str:
        return ", ".join(cells[i] for i in columns if i < len(cells) and cells[i])

    return [(line, [joined(x, [name]), joined(x, described)]) for line, x in rows]


def _find_header(rows: list[Row]) -> int | None:
    """Find the row that has a cell `label` or, as the first full one, any heading."""
    top = [[in_words(cell) for cell in cells] for _, cells in rows[:HEADER_ROWS]]
    for i, cells in enumerate(top):
        if {"label", "labels"} & set(cells):
            return i
    headings = f"{NAME_HEADINGS} {DESCRIPTION_HEADINGS} categories classes id".split()
    known = {*headings, *(f"{word}s" for word in headings)}
    width = min(max((sum(map(bool, cells)) for cells in top), default=0), 2)
    for i, cells in enumerate(top):
        if sum(map(bool, cells)) >= width:
            is_header = any(cell and set(cell.split()) <= known for cell in cells)
            return i if is_header else None
    return None


def _headed(header: list[str], headings: str) -> list[int]:
    """Find the columns whose heading has one of these words, the most telling first."""
    cells = [[word.removesuffix("s") for word in in_words(x).split()] for x in header]
    found = (
        i
        for heading in headings.split()
        for i, words in enumerate(cells)
        if heading.removesuffix("s") in words and "id" not in words
    )
    return [*dict.fromkeys(found)]

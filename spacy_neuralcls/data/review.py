"""Checks and warnings about labelled texts, before training."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ..messages import InputError, Report, listed, option
from .cells import NUMBER
from .limits import MAX_LABELS
from .options import rename_option
from .places import describe_lines, file_of, unit_of

# With fewer rows, mostly distinct labels are no surprise.
MIN_ROWS_FOR_UNIQUE = 10
# A scale such as half stars has fewer steps, and makes fair classes.
MIN_LABELS_FOR_NUMBERS = 20
_PLACEHOLDER = re.compile(
    r"[-\u2010-\u2015_.?]+|[#(<\[]?(n[/.]?a\.?|nan|nat|null|nil|none|tb[cd]|unknown|"
    r"undefined|unlabell?ed|missing|blank|empty)[)>\]]?|\\n",
    re.IGNORECASE,
)


class Labelled(NamedTuple):
    """A text, and the labels that apply to it."""

    line: int
    text: str
    labels: frozenset[str]


def nearly_unique(counts: Counter[str], rows: int) -> bool:
    """Say whether most labels occur only once, as IDs and free text do."""
    once = sum(count == 1 for count in counts.values())
    return rows >= MIN_ROWS_FOR_UNIQUE and once > 0.8 * max(rows, len(counts))


def check_label_count(path: Path, names: list[str]) -> None:
    """Refuse more labels than the limit."""
    if len(names) > MAX_LABELS:
        raise InputError(
            path,
            f"there are {len(names):,} labels; the limit is {MAX_LABELS:,}. "
            f"{_advice(names)}",
        )


def _untrainable(
    counts: Counter[str], rows: int, intended: Sequence[str], exclusive: bool
) -> str | None:
    """Say why no model could learn these labels, if there is a reason."""
    # A model that is being continued has other labels already.
    if exclusive and not intended and len(counts) == 1:
        return (
            f"every text has the same label, {listed(list(counts))}, and training "
            "needs two or more. Check that the data holds every class, and that "
            f"{option('label_columns')} names the right column."
        )
    if not nearly_unique(counts + Counter(intended), rows):
        return None
    once = [name for name in sorted(counts) if counts[name] == 1]
    found = f"{len(once):,} labels occur only once in {rows:,} texts: {listed(once, 3)}"
    return f"{found}. {_advice(once)}"


def _advice(names: list[str]) -> str:
    advice = f"If they are IDs or free text, choose another {option('label_columns')}."
    if all(NUMBER.fullmatch(name.replace(",", ".")) for name in names):
        return (
            f"To predict them as numbers, give {option('task', 'regression')}. {advice}"
        )
    if any(separator in name for name in names for separator in "|;,"):
        multilabel = option("task", "multilabel")
        return f"{advice} If a cell lists several labels, give {multilabel}."
    return advice


def review_labels(
    path: Path,
    texts: list[Labelled],
    names: list[str],
    *,
    exclusive: bool,
    known: Sequence[str] | None,
    intended: Sequence[str],
    report: Report,
) -> None:
    """Report the labels and their faults. The `intended` ones are not questioned.

    `known` is a model's labels. With `None`, the data is for training, and is refused
    unless a model can learn from it.
    """
    counts = Counter(label for text in texts for label in text.labels)
    fault = _untrainable(counts, len(texts), intended, exclusive)
    if known is None:
        if fault or not counts:
            raise InputError(path, fault or "no label applies to any text.")
        check_label_count(path, names)
    kind = "one for each text" if exclusive else "any number for each text"
    report(f"Found {len(names):,} label(s), {kind}: {listed(names)}.")
    if not known:
        others = [name for name in names if name not in intended]
        if fault:
            report(f"Warning: {fault}")
        elif once := [name for name in others if counts[name] == 1]:
            report(f"Warning: {len(once):,} label(s) occur only once: {listed(once)}.")
        _review_names(names, counts, exclusive, report)
        _review_placeholders(others, counts, report)
    _review_repeats(texts, exclusive, report)
    if known:
        review_unseen((text.labels for text in texts), known, report=report)


def _review_names(
    names: list[str], counts: Counter[str], exclusive: bool, report: Report
) -> None:
    if never := [name for name in names if not counts[name]]:
        report(f"Warning: {len(never):,} label(s) apply to no text: {listed(never)}.")
    _review_lookalikes(names, report)
    numeric = len(names) > MIN_LABELS_FOR_NUMBERS and all(map(NUMBER.fullmatch, names))
    if exclusive and numeric and not all(float(name).is_integer() for name in names):
        report(
            "Warning: each number is read as a class of its own. To predict a "
            f"number, give {option('task', 'regression')}."
        )


def _review_placeholders(
    names: list[str], counts: Counter[str], report: Report
) -> None:
    if doubtful := [name for name in names if _PLACEHOLDER.fullmatch(name)]:
        rows = sum(counts[name] for name in doubtful)
        report(
            f"Warning: does {listed(doubtful, len(doubtful))} mean that a row has no "
            f"label? It is kept as a label, on {rows:,} row(s). If it does, give "
            f"{option('drop_labels', 'NAME')} or, for texts that belong to no class, "
            f"{option('none_label', 'NAME')}."
        )


def _review_lookalikes(names: list[str], report: Report) -> None:
    """Report labels that look alike, which may or may not be typing errors."""
    groups = defaultdict(list)
    for name in names:
        groups[_plain(name)].append(name)
    alike = [group for group in groups.values() if len(group) > 1]
    for group in alike:
        shown = ", ".join(map(repr, group))
        report(f"Warning: {shown} are read as different labels.")
    if alike:
        report(f"To merge two labels, give {rename_option('OLD', 'NEW')}.")


def _plain(name: str) -> str:
    """Strip a name of accents, plural s, a final full stop and word separators."""
    letters = unicodedata.normalize("NFKD", name.casefold().replace("&", "and"))
    plain = re.sub(r"[\u0300-\u036f'\u2019]|\.0*$", "", letters)
    plain = re.sub(r"(?<=\w)[-_ /\u2010-\u2015]+(?=\w)", " ", plain)
    plain = re.sub(r"(?<=\w{3})s\b", "", plain)
    return re.sub(r"(?<!\d) | (?!\d)", "", plain)


def _review_repeats(texts: list[Labelled], exclusive: bool, report: Report) -> None:
    first: dict[str, Labelled] = {}
    clashes: dict[str, str] = {}
    for row in texts:
        earlier = first.setdefault(row.text, row)
        if earlier.labels != row.labels:
            clashes.setdefault(row.text, _two_lines(earlier.line, row.line))
    if clashes:
        advice = (
            "If a text can have several, the task is multi-label: put"
            if exclusive
            else "Put"
        )
        report(
            f"Warning: {len(clashes):,} text(s) occur again with different labels, "
            f"first on {next(iter(clashes.values()))}. {advice} all of a text's "
            "labels in one cell, with | between them."
        )


def _two_lines(first: int, second: int) -> str:
    if file_of(first) is None:
        return f"{unit_of(first)}s {first} and {second}"
    return f"{describe_lines([first])} and {describe_lines([second])}"


def review_unseen(
    rows: Iterable[Iterable[str]],
    known: Sequence[str],
    *,
    report: Report,
) -> None:
    """Report the labels that a model was not trained on."""
    seen = set(known)
    unseen = Counter(label for labels in rows for label in labels if label not in seen)
    if unseen:
        report(
            f"Warning: {len(unseen):,} label(s), used {unseen.total():,} time(s), were "
            f"never seen in training; counted as errors: {listed(sorted(unseen), 20)}."
        )

"""What a user should know about labelled texts before training on them.

These only warn, because a small dev or test file may rightly look this way.
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from .files import listed

# With fewer rows, mostly distinct labels are no surprise.
MIN_ROWS_FOR_UNIQUE = 10
USUAL_SEPARATORS = "|,;"
UNSPACED_LANGUAGES = ("zh", "ja", "th")
# A run of Thai, kana or Chinese characters too long to be a quoted name.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{5}")


class Labelled(NamedTuple):
    line: int
    text: str
    labels: frozenset[str]


def review_labels(
    texts: list[Labelled],
    names: list[str],
    *,
    exclusive: bool,
    report: Callable[[str], None],
) -> None:
    kind = "one for each text" if exclusive else "any number for each text"
    report(f"Found {len(names):,} label(s), {kind}: {listed(names)}.")
    counts = Counter(label for text in texts for label in text.labels)
    once = [name for name in names if counts[name] == 1]
    if exclusive and len(names) == 1:
        report(
            "Warning: every text has the same label, and training needs two or more. "
            "Check that the file holds every class, and that these are its labels."
        )
    elif len(texts) >= MIN_ROWS_FOR_UNIQUE and len(once) > 0.8 * len(texts):
        report(
            f"Warning: {len(once):,} labels occur only once in {len(texts):,} texts. "
            "If they are IDs or free text, choose another --label-column."
        )
    elif once:
        report(f"Warning: {len(once):,} label(s) occur only once: {listed(once)}.")
    if exclusive:
        _review_combinations(names, report)
    _review_repeats(texts, exclusive, report)


def _review_combinations(names: list[str], report: Callable[[str], None]) -> None:
    known = set(names)
    for name, separator in product(names, USUAL_SEPARATORS):
        if separator in name and any(p.strip() in known for p in name.split(separator)):
            report(
                f"Warning: {listed([name])} is read as one label. If it lists "
                f'several, give --label-separator "{separator}".'
            )
            return


def _review_repeats(
    texts: list[Labelled], exclusive: bool, report: Callable[[str], None]
) -> None:
    first: dict[str, Labelled] = {}
    clashes: dict[str, str] = {}
    for row in texts:
        earlier = first.setdefault(row.text, row)
        if earlier.labels != row.labels:
            clashes.setdefault(row.text, f"lines {earlier.line} and {row.line}")
    if clashes:
        advice = (
            "If a text can have several, the task is multi-label: put"
            if exclusive
            else "Put"
        )
        report(
            f"Warning: {len(clashes):,} text(s) occur again with different labels, "
            f"first on {next(iter(clashes.values()))}. {advice} all of a text's "
            "labels in one row, and see --label-separator."
        )


def review_language(
    texts: list[Labelled], lang: str, *, report: Callable[[str], None]
) -> None:
    if lang in UNSPACED_LANGUAGES:
        return
    lines = [row.line for row in texts if _UNSPACED.search(row.text)]
    if len(lines) >= 0.1 * len(texts):
        report(
            f"Warning: {len(lines):,} text(s), the first on line {lines[0]}, are in a "
            f"script without spaces, which --lang {lang} does not split into words. "
            "Give --lang zh, ja or th, and train with the same language."
        )

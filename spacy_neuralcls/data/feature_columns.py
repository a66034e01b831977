"""Checking a data set's feature columns, before a model learns them."""

import re
from collections.abc import Sequence

from ..components.gold import feature_cells
from ..messages import InputError, Report, listed
from ..runtime.feature_columns import is_word, not_a_number, read_value
from .dataset import Dataset

# Such as "1,250.00", "$12" and "40 %".
_WRITTEN_NUMBER = re.compile(r"[-+(]?[$\u20ac\u00a3]? ?\d[\d.,' ]*[%$\u20ac\u00a3)]?")
# A few numbers and a word, such as 1, 2 and "many", are categories, unless the word is
# on so few rows that it is a slip.
MAX_CODES, MIN_WORD_ROWS = 10, 5


def check_feature_columns(train: Dataset, dev: Dataset, report: Report) -> None:
    """Say how each column is read, and refuse a word in one that is mostly numbers."""
    for name in train.options.feature_columns:
        values = [x for x in _values(train, name) if x != ""]
        words = sum(map(is_word, values))
        numbers = [
            x for x in values if _WRITTEN_NUMBER.fullmatch(str(x)) or not is_word(x)
        ]
        are_codes = len(set(numbers)) <= MAX_CODES and words >= MIN_WORD_ROWS
        is_numeric = 2 * len(numbers) > len(values) and not are_codes
        if is_numeric:
            _refuse_words(train, name)
            _refuse_words(dev, name)
        if values:
            kind = "a number" if is_numeric else "a category"
            report(f"Read {listed([name])} as {kind}, beside the text.")
        else:
            report(f"Warning: the column {listed([name])} is empty in every row.")


def _values(data: Dataset, name: str) -> Sequence[str | float]:
    return [read_value(feature_cells(doc).get(name)) for doc in data.docs]


def _refuse_words(data: Dataset, name: str) -> None:
    for line, doc, value in zip(
        data.lines, data.docs, _values(data, name), strict=True
    ):
        if is_word(value):
            cause = not_a_number(name, feature_cells(doc)[name])
            advice = "If its values are codes, start each with a letter."
            raise InputError(data.path, f"{cause} {advice}", line)

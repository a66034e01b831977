"""Finding the header, and the text and the label among its columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..messages import InputError, listed, option
from .cells import Table
from .options import ReadOptions

# Titles and notes may stand above the header.
HEADER_SEARCH_ROWS = 20
# For each role, groups of names. The first group with a name in the table decides.
USUAL_NAMES = {
    "text": (
        "text",
        "texts sentence message content body review comment question utterance tweet "
        "comment_text review_text tweet_text message_text full_text review_body",
        "description document query feedback post phrase abstract article input sms",
        "title headline subject summary",
    ),
    "label": (
        "label",
        "labels category categories class intent sentiment topic cats",
        "target y tag tags classes topics emotion polarity genre genres",
        "rating stars score",
    ),
    "number": ("label", "score rating stars target y", "value labels sentiment"),
}
# A column of row numbers is neither text nor label.
_INDEX = re.compile(r"|id|idx|index|unnamed:_\d+|_?index_level_\d+_?")
# What the exports of Label Studio and Jira add to each row.
_BOOKKEEPING = (
    "annotator",
    "annotation_id",
    "created_at",
    "updated_at",
    "lead_time",
    "issue_key",
    "issue_id",
)
# pandas reads a repeated name as Labels.1, and saves it so.
_REPEAT = re.compile(r"(?<=[^0-9])\.[0-9]+$")


class ColumnError(ValueError):
    """A column is missing, or more than one would fit."""


class Roles(NamedTuple):
    """The positions of each role's columns.

    `spare` is the other columns. Without a label column, they may be 0/1 columns.
    `features` is by the names that a model knows them by.
    """

    text: list[int]
    label: list[int]
    weight: list[int]
    spare: list[int]
    text_is_guess: bool
    features: dict[str, int]


@dataclass(frozen=True)
class Columns:
    """Finds columns by the names that were asked for, else training's, else usual ones.

    With `several_files`, each file takes those of the asked columns that it has.
    """

    asked: ReadOptions
    remembered: ReadOptions
    labelled: bool = True
    numeric: bool = False
    several_files: bool = False

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The feature columns of training, and any others that were asked for."""
        names: dict[str, str] = {}
        for name in (*self.remembered.feature_columns, *self.asked.feature_columns):
            names.setdefault(_fold(name), name)
        return tuple(names.values())

    def score(self, names: Sequence[str]) -> int:
        """Score a row as a header. 1 may be chance, but 2 or more is not."""
        if self.labelled and _filled(names) < 2:
            return 0
        folded = set(map(_fold, names))
        total = 0
        for role in ("text", "label"):
            asked, remembered, usual = self._wanted(role)
            if folded.intersection(map(_fold, (*asked, *remembered, role))):
                total += 2 if self.labelled or role == "text" else 1
            elif folded.intersection(" ".join(usual).split()):
                total += 1
        return total

    def has(self, names: Sequence[str], role: str) -> bool:
        """Say whether any of the names is one that a column of this role may have."""
        asked, remembered, usual = self._wanted(role)
        wanted = asked or [*remembered, *" ".join(usual).split()]
        return not set(map(_fold, wanted)).isdisjoint(map(_fold, names))

    def wanted_names(self) -> list[str]:
        """List the columns that were asked for or, failing that, used in training."""
        text, label = (self._wanted(role) for role in ("text", "label"))
        weight = filter(None, [self.asked.weight_column])
        return [
            *(text[0] or text[1]),
            *(label[0] or label[1]),
            *weight,
            *self.feature_names,
        ]

    def find(self, table: Table) -> Roles:
        """Find the columns of each role, or raise `InputError`."""
        try:
            return self._find(table)
        except ColumnError as error:
            raise InputError(table.path, str(error), table.line) from None

    def _find(self, table: Table) -> Roles:
        names, asked = table.names, self.asked.weight_column
        weights = self._present(names, [] if asked is None else [asked])
        weight = [i for name in weights for i in _named(names, "weight", name)]
        text, label = self._chosen(names, "text"), self._chosen(names, "label")
        features = {name: _feature(names, name) for name in self.feature_names}
        taken = [*text, *label, *weight, *features.values()]
        for i in taken:
            if taken.count(i) > 1:
                raise ColumnError(f"the column {listed([names[i]])} is chosen twice.")
        text = text or _jira_text(names, taken) or self._usual(names, "text", taken)
        if self.labelled or not text:
            label = label or self._usual(names, "label", taken)
            label = label or [i for i in prodigy_columns(names)[1] if i not in taken]
        spare = [
            i
            for i, name in enumerate(names)
            if i not in text + label + taken and not _INDEX.fullmatch(_fold(name))
        ]
        # Such a column is never the text, and the label only if there is no other.
        own = [i for i in spare if _fold(names[i]) not in _BOOKKEEPING]
        spare = own if own or not text else spare
        if len(spare) == 1 and (label or self.asked.no_header) and not text:
            return Roles(spare, label, weight, [], True, features)
        if not text:
            raise ColumnError(missing(table, "text"))
        if len(spare) == 1 and not label:
            label, spare = spare, []
        return Roles(text, label, weight, spare, False, features)

    def _wanted(self, role: str) -> tuple[Sequence[str], Sequence[str], Sequence[str]]:
        field = f"{role}_columns"
        usual = USUAL_NAMES["number" if self.numeric and role == "label" else role]
        # Columns' numbers mean nothing under a header, and names nothing without one.
        is_alike = self.asked.no_header == self.remembered.no_header
        remembered = getattr(self.remembered, field) if is_alike else ()
        return getattr(self.asked, field), remembered, usual

    def _chosen(self, names: Sequence[str], role: str) -> list[int]:
        asked, remembered, _ = self._wanted(role)
        asked = self._present(names, asked)
        if not asked and set(map(_fold, remembered)) <= set(map(_fold, names)):
            others = [*self.asked.text_columns, *self.asked.label_columns]
            if set(map(_fold, others)).isdisjoint(map(_fold, remembered)):
                asked = remembered
        return [i for name in asked for i in _named(names, role, name)]

    def _present(self, names: Sequence[str], asked: Sequence[str]) -> Sequence[str]:
        if not self.several_files:
            return asked
        return [name for name in asked if _fold(name) in map(_fold, names)]

    def _usual(self, names: Sequence[str], role: str, taken: list[int]) -> list[int]:
        free = {i: _fold(name) for i, name in enumerate(names) if i not in taken}
        for usual in map(str.split, self._wanted(role)[2]):
            if found := [i for i, name in free.items() if name in usual]:
                return _only(names, role, found)
        return []


def check_chosen(
    whole: Path, asked: ReadOptions, used: Mapping[Path, ReadOptions]
) -> None:
    """Refuse a column that was asked for, and is in none of several tables."""
    tables = {path: options for path, options in used.items() if options.text_columns}
    found = {_fold(name) for each in tables.values() for name in _all_columns(each)}
    for name in _all_columns(asked):
        if tables and _fold(name) not in found:
            raise InputError(whole, f"none of the files has a column {name!r}.")
    if not asked.label_columns:
        return
    labels = {path: set(map(_fold, o.label_columns)) for path, o in tables.items()}
    widest = max(labels.values(), key=len, default=set())
    for path, own in labels.items():
        if own & widest and own != widest:
            raise InputError(
                path,
                f"it lacks the label column(s) {listed(sorted(widest - own))}, which "
                "another file has.",
            )


def _all_columns(options: ReadOptions) -> list[str]:
    names = [*options.text_columns, *options.label_columns, options.weight_column]
    return [name for name in names if name]


def choose_header(rows: Sequence[Sequence[str]], columns: Columns) -> tuple[int, int]:
    """Return the position and score of the likeliest header among the first rows."""
    best = next((i for i, row in enumerate(rows) if _filled(row) > 1), None)
    if best is None:
        best = next((i for i, row in enumerate(rows) if _filled(row)), 0)
    best_score = widest = 0
    for i, row in enumerate(rows):
        score, width = columns.score(row), _filled(row)
        # Under a row as wide as itself, one usual name is more likely data.
        sure = width > widest or score > (2 if best_score else 1)
        if score > best_score and sure:
            best, best_score = i, score
        widest = max(widest, width) if width else 0
    return best, best_score


def prodigy_columns(names: Sequence[str]) -> tuple[list[int], list[int]]:
    """Find Prodigy's `answer`, and its `accept` list of choices."""
    answer = [i for i, name in enumerate(names) if _fold(name) == "answer"][:1]
    is_choice = "accept" in names and (answer or "options" in names)
    return answer, [names.index("accept")] if is_choice else []


def other_texts(names: Sequence[str], roles: Roles) -> list[str]:
    """List the unused columns that have a usual name for text."""
    return [names[i] for i in roles.spare if is_text_name(names[i])]


def is_text_name(name: str) -> bool:
    """Say whether a name is a usual one for a column of text."""
    return _fold(name) in " ".join(USUAL_NAMES["text"]).split()


def missing(table: Table, role: str) -> str:
    """Make the message for a table in which no column has this role."""
    cause = (
        f"there is no {role} column among {listed(table.names, 20)}. Choose one with "
        f"{_option(role)}."
    )
    if table.line is None:
        return cause
    return f"{cause} {no_header_advice()}"


def no_header_advice() -> str:
    """Say how to read a table whose first row is data."""
    return (
        f"If the file has no header, give {option('no_header', True)}, and choose "
        "columns by their number, from 1."
    )


def are_one_list(names: Sequence[str]) -> bool:
    """Say whether columns repeat the first's name, as Jira's do for a list's items."""
    first = names[0].strip()
    return all(first in (name.strip(), _REPEAT.sub("", name)) for name in names)


def _jira_text(names: Sequence[str], taken: list[int]) -> list[int]:
    """Find the text of Jira's issues: their summary and their description."""
    folded = list(map(_fold, names))
    fields = ("summary", "description") if "issue_key" in folded else ()
    found = (folded.index(field) for field in fields if field in folded)
    return [i for i in found if i not in taken]


def _named(names: Sequence[str], role: str, asked: str) -> list[int]:
    found = [i for i, name in enumerate(names) if name == asked]
    found = found or [i for i, name in enumerate(names) if _fold(name) == _fold(asked)]
    if not found:
        advice = (
            f" {no_header_advice()}" if asked.isdecimal() and "1" not in names else ""
        )
        raise ColumnError(
            f"there is no column {asked!r} among {listed(names, 20)}. Choose one "
            f"with {_option(role)}.{advice}"
        )
    return _only(names, role, found)


def _feature(names: Sequence[str], asked: str) -> int:
    if _fold(asked) not in map(_fold, names):
        raise ColumnError(
            f"there is no feature column {asked!r} among {listed(names, 20)}. Every "
            "table needs it, though its cells may be empty."
        )
    return _named(names, "feature", asked)[0]


def _only(names: Sequence[str], role: str, found: list[int]) -> list[int]:
    """Check that `found` is one column or, for labels, a list's columns of one name."""
    if role == "label":
        first = names[found[0]]
        same = [i for i, name in enumerate(names) if are_one_list([first, name])]
        if set(found) <= set(same):
            return same
    if len(found) > 1:
        several = ", or name several to join them" if role == "text" else ""
        are_distinct = len({names[i].casefold() for i in found}) == len(found)
        choose = "Choose" if are_distinct else "Give them distinct names, and choose"
        raise ColumnError(
            f"{listed([names[i] for i in found])} could each be the {role}. "
            f"{choose} one with {_option(role)}{several}."
        )
    return found


def _option(role: str) -> str:
    return option("weight_column" if role == "weight" else f"{role}_columns")


def _fold(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)

"""What each row says of each label: yes, no or nothing. That also shows the task."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..cells import is_blank
from ..places import file_of
from ..rows import Row

# Whether each label that a row names applies to it. `None` is an empty cell.
Named = dict[str, bool | None]

# A file writes out its noes if they are this share of its answers. Fewer are slips.
WRITTEN_NO_SHARE = 0.1
# Above this share of texts, several yeses from separate questions are no disagreement.
# Whole answers disagree more often, and so need the larger share.
SEVERAL_PARTS_SHARE, SEVERAL_WHOLES_SHARE = 0.05, 0.5
# Above this share of texts with only noes, the noes are not just turned-down guesses.
ONLY_NO_SHARE = 0.25


class Answer(NamedTuple):
    """A row's labels. Any other label is unknown with `partial`, and else is no."""

    row: Row
    named: Named
    partial: bool

    @property
    def yes(self) -> list[str]:
        return [name for name, applies in self.named.items() if applies]


def read_answers(rows: Sequence[Row], cells: Sequence[Named]) -> list[Answer]:
    """Decide what the empty cells and unlisted labels mean.

    They are unknown in a file that writes out its noes, and no in any other.
    """
    by_file = defaultdict(list)
    for row, cell in zip(rows, cells, strict=True):
        by_file[file_of(row.line)].append((row, cell))
    writes_noes = {path: _writes_noes(own) for path, own in by_file.items()}
    has_noes = any(False in cell.values() for cell in cells)
    answers = []
    for row, cell in zip(rows, cells, strict=True):
        if row.partial is not None:
            # Nothing can be learned from yeses alone, unless the rest are noes.
            partial = row.partial and (has_noes or not any(cell.values()))
        else:
            is_list = not isinstance(row.label, dict) and not is_blank(row.label)
            partial = writes_noes[file_of(row.line)] and not is_list
        if partial:
            cell = {name: value for name, value in cell.items() if value is not None}
        answers.append(Answer(row, cell, partial))
    return answers


def _writes_noes(rows: list[tuple[Row, Named]]) -> bool:
    values = Counter(value for _, cell in rows for value in cell.values())
    by_name = Counter(isinstance(row.label, dict) for row, cell in rows if cell)
    is_common = values[False] > WRITTEN_NO_SHARE * (values[False] + values[True])
    return is_common and by_name[True] > by_name[False]


def without_empty_copies(answers: list[Answer]) -> list[Answer]:
    """Leave out the rows with no label whose text has a label in another row."""
    names = _names(answers)
    labelled = {answer.row.key for answer in answers if answer.yes}
    return [
        answer
        for answer in answers
        if answer.yes
        or answer.row.key not in labelled
        or answer.row.answer == "reject"
        or (answer.named and _is_part(answer, names))
    ]


def are_exclusive(answers: list[Answer]) -> bool:
    """Say whether the answers give each text one label. Empty rows say nothing."""
    if any(len(answer.yes) > 1 for answer in answers):
        return False
    names = _names(answers)
    if len(names) == 1:
        return all(answer.yes or is_blank(answer.row.label) for answer in answers)
    texts, only_no, counts = _questions(answers, names), 0, []
    for group in texts:
        joined = _join(group)
        if any(answer.yes for answer in group):
            counts.append(len(joined.yes))
        elif len(joined.named) < len(names):
            only_no += bool(joined.named)
        # Choosing no option is like leaving a cell empty.
        elif joined.row.answer != "accept":
            return False
    has_parts = any(answer.partial for group in texts for answer in group)
    share = SEVERAL_PARTS_SHARE if has_parts else SEVERAL_WHOLES_SHARE
    if sum(count > 1 for count in counts) > share * len(counts):
        return False
    denied = {x for answer in answers for x in answer.named if not answer.named[x]}
    return only_no <= ONLY_NO_SHARE * len(texts) or 2 * len(denied) <= len(names)


def single_answers(answers: list[Answer]) -> list[Answer]:
    """Keep the rows that give their text a class, unless another row rejects that."""
    rejected = {
        (answer.row.key, name)
        for answer in answers
        if answer.row.answer == "reject"
        for name in answer.named
    }
    return [
        # An option that no one chose is not a class.
        Answer(row, {yes[0]: True} if row.answer else named, False)
        for row, named, _ in answers
        if (yes := [name for name in named if named[name]])
        and (row.key, yes[0]) not in rejected
    ]


def joined_answers(answers: list[Answer]) -> list[Answer]:
    """Make one row of each text's separate answers, for multi-label data."""
    names = _names(answers)
    # Some tables list a text once for each of its labels.
    is_long = not any(len(answer.yes) > 1 for answer in answers)
    groups: dict[str | int, list[Answer]] = defaultdict(list)
    labels = defaultdict(set)
    for answer in answers:
        labels[answer.row.key].update(answer.yes)
    for i, answer in enumerate(answers):
        row = answer.row
        is_spread = is_long and len(labels[row.key]) > 1
        joins = row.answer or is_spread or _is_part(answer, names)
        groups[row.key if joins else i].append(answer)
    joined = map(_join, groups.values())
    return [answer for answer in joined if answer.named or not answer.partial]


def _questions(answers: list[Answer], names: set[str]) -> list[list[Answer]]:
    """Group by text the rows that answer questions, and the rows of only noes."""
    groups = defaultdict(list)
    for answer in answers:
        if answer.row.answer or (answer.partial and answer.named):
            is_copy = not (answer.row.answer or _is_part(answer, names))
            groups[id(answer) if is_copy else answer.row.key].append(answer)
    return list(groups.values())


def _join(group: list[Answer]) -> Answer:
    """Join a text's answers by majority. A label with a tied vote is unknown."""
    if len(group) == 1:
        return group[0]
    votes: Counter[str] = Counter()
    for answer in group:
        for name, applies in answer.named.items():
            if applies is not None:
                votes[name] += 1 if applies else -1
    named: Named = {name: vote > 0 for name, vote in votes.items() if vote}
    return Answer(group[0].row, named, all(answer.partial for answer in group))


def _is_part(answer: Answer, names: set[str]) -> bool:
    return answer.partial and len(answer.named) < len(names)


def _names(answers: Iterable[Answer]) -> set[str]:
    return {name for answer in answers for name in answer.named}

"""What `diff` finds, and how it is put into words."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from ..data.places import describe_lines
from ..wording import columns, number, percent, quoted, shorten
from .answers import Answer, show_answer
from .paired import Change

MOVES_SHOWN = 8
VERDICTS = {
    -1: "The new model is worse, by more than chance.",
    0: "Neither model is better by more than chance.",
    1: "The new model is better, by more than chance.",
}


class ChangedAnswer(NamedTuple):
    """A text whose answer changed. With a label, it has an `outcome`.

    That is "better", "worse" or "same".
    """

    line: int
    text: str
    old: Answer
    new: Answer
    outcome: str | None


@dataclass(frozen=True, repr=False)
class Diff:
    """What `diff` returns.

    Attributes:
        task: The models' task.
        texts: How many texts were compared.
        changed: The texts whose answers differ, in the file's order.
        headline: The main score of both models, or `None` without labels.
        per_label: Each label's F or, in regression, each number's mean error.
        precision: The share of the answers that are right, if either model abstains.
        promised: The precision that the old model was asked for, if any.
    """

    task: str
    texts: int
    changed: list[ChangedAnswer]
    headline: Change | None
    per_label: list[Change]
    precision: Change | None
    promised: float | None

    @property
    def is_worse(self) -> bool:
        """Whether the new model is worse by more than chance.

        It is if its headline is, or if it loses the precision that the old one had.
        """
        return self._direction() < 0

    @property
    def is_better(self) -> bool:
        return self._direction() > 0

    def __repr__(self) -> str:
        return f"<Diff: {len(self.changed):,} of {self.texts:,} answer(s) changed>"

    def summary(self) -> list[str]:
        """Return the lines that `neuralcls diff` prints."""
        share = percent(len(self.changed) / self.texts)
        lines = [
            f"{len(self.changed):,} of {self.texts:,} answer(s) changed ({share})."
        ]
        if self.task != "regression":
            lines += self._describe_moves()
        if (headline := self.headline) is None:
            return lines
        outcomes = Counter(change.outcome for change in self.changed)
        return [
            *lines,
            f"{outcomes['better']:,} got better, and {outcomes['worse']:,} worse.",
            *self._describe_labels(),
            *(self._describe(each) for each in (headline, self.precision) if each),
            VERDICTS[self._direction()],
        ]

    def _describe(self, score: Change) -> str:
        name, old, new, change, interval = self._cells(score)
        return (
            f"{name[0].upper()}{name[1:]}: {old} before and {new} now, a change of "
            f"{change} (paired 95% interval {interval})."
        )

    def _direction(self) -> int:
        if self.headline is None:
            return 0
        # A model that stops abstaining answers more texts right, and more wrong too.
        precision = self.precision
        if precision and precision.high < 0 and precision.new < (self.promised or 0):
            return -1
        rise = (self.headline.low > 0) - (self.headline.high < 0)
        return -rise if self.task == "regression" else rise

    def _describe_moves(self) -> list[str]:
        moves = Counter((change.old, change.new) for change in self.changed)
        first = {(change.old, change.new): change for change in reversed(self.changed)}
        shown = moves.most_common(MOVES_SHOWN)
        lines = [
            f"  {count:,} from {show_answer(move[0])} to {show_answer(move[1])}, as on "
            f"{describe_lines([first[move].line])}: {shorten(first[move].text, 50)}"
            for move, count in shown
        ]
        if others := len(self.changed) - sum(count for _, count in shown):
            lines.append(f"  {others:,} in other ways.")
        return lines

    def _describe_labels(self) -> list[str]:
        moved = [each for each in self.per_label if each.old != each.new]
        if not moved:
            return []
        moved.sort(key=lambda each: each.new - each.old)
        title = "Mean error" if self.task == "regression" else "F"
        rows = [self._cells(each._replace(name=quoted(each.name))) for each in moved]
        lines = [columns([[title, "Before", "Now", "Change", "95% interval"], *rows])]
        if same := len(self.per_label) - len(moved):
            lines.append(f"The other {same:,} did not move.")
        return lines

    def _cells(self, change: Change) -> list[str]:
        name, old, new, low, high = change
        if self.task == "regression":
            show, signed = number, "{:+.3g}".format
            low_high = f"{signed(low)} to {signed(high)}"
            return [name, show(old), show(new), signed(new - old), low_high]
        interval = f"{100 * low:+.1f} to {100 * high:+.1f}"
        return [name, percent(old), percent(new), f"{100 * (new - old):+.1f}", interval]

"""How a model's texts and answers differ from those of its training."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ..wording import columns, percent, quoted
from .decisions import NO_TEXT, Decision
from .vocabulary import MAX_CHARS, Vocabulary, learn_vocabulary

# Where a model's history has the values of its training.
DRIFT_KEY = "drift"
# Words are counted many texts at a time, which is several times as fast.
PENDING_TEXTS = 256
LABELS_SHOWN = 6
# The shares of fewer texts differ from training's by chance alone.
MIN_COMPARED_TEXTS = 50


class Share(NamedTuple):
    """A share in traffic and in training. Either is `None` if it is unknown."""

    now: float | None
    training: float | None


class Traffic:
    """Counts of the texts that a model has seen, and of its answers.

    Blank texts are left out. `labels` is empty for a model that does not classify.
    """

    def __init__(self, labels: Sequence[str], history: Mapping[str, Any]) -> None:
        self._record = dict(history.get(DRIFT_KEY) or _from_counts(history))
        saved = self._record.pop("known_words", None)
        self._vocabulary = None if saved is None else Vocabulary.from_text(saved)
        self._pending: list[str] = []
        self._counts: Counter[str] = Counter()
        self.answers = dict.fromkeys(labels, 0)

    def add(self, texts: Sequence[str], decisions: Iterable[Decision] = ()) -> None:
        counts, answers = self._counts, self.answers
        counts["texts"] += len(texts)
        for decision in decisions:
            for label in decision.labels:
                answers[label] += 1
            if decision is NO_TEXT:
                counts["texts"] -= 1
            elif not decision.labels:
                counts["unanswered"] += 1
        if self._vocabulary is not None:
            self._pending += [text[:MAX_CHARS] for text in texts]
            if len(self._pending) >= PENDING_TEXTS:
                self._count_words()

    def merge(self, other: "Traffic") -> None:
        self._counts.update(other.counts)
        for label, count in other.answers.items():
            self.answers[label] += count

    @property
    def counts(self) -> Counter[str]:
        """The totals of "texts", "unanswered", "words" and "unknown_words"."""
        self._count_words()
        return self._counts

    def unanswered(self) -> Share:
        counts = self.counts
        now = _ratio(counts["unanswered"], counts["texts"] if self.answers else 0)
        return Share(now, self._record.get("unanswered"))

    def unknown_words(self) -> Share:
        now = _ratio(self.counts["unknown_words"], self.counts["words"])
        return Share(now, self._record.get("unknown_words"))

    def labels(self) -> dict[str, Share]:
        texts, before = self.counts["texts"], self._record.get("labels", {})
        return {
            label: Share(_ratio(count, texts), before.get(label))
            for label, count in self.answers.items()
        }

    def describe(self) -> str | None:
        """Make a table for the terminal, unless there is too little to compare."""
        if self.counts["texts"] < MIN_COMPARED_TEXTS:
            return None
        labels = self.labels()
        moved = sorted(labels, key=lambda name: -_change(labels[name]))[:LABELS_SHOWN]
        shares = {
            "unanswered": self.unanswered(),
            "unknown words": self.unknown_words(),
        }
        rows = [
            [name, *map(percent, share)]
            for name, share in [
                *shares.items(),
                *((quoted(x), labels[x]) for x in moved),
            ]
            if None not in share
        ]
        if not rows:
            return None
        table = columns([["Share of", "Here", "At training"], *rows])
        if rest := len(labels) - len(moved):
            table += f"\nThe other {rest:,} label(s) moved less."
        return table

    def _count_words(self) -> None:
        if self._pending and self._vocabulary is not None:
            words, unknown = self._vocabulary.count(self._pending)
            self._counts.update(words=words, unknown_words=unknown)
            self._pending = []


def record_training(
    texts: Iterable[str], labels: Sequence[str], held_out: Sequence[Decision]
) -> dict[str, Any]:
    """Make the record under `DRIFT_KEY`, from training texts and held-out answers."""
    vocabulary, unknown = learn_vocabulary(texts)
    record = {"known_words": vocabulary.to_text(), "unknown_words": unknown}
    return record | record_answers(labels, held_out) if held_out else record


def record_answers(
    labels: Sequence[str], held_out: Sequence[Decision]
) -> dict[str, Any]:
    """Make the part of that record which depends on the thresholds."""
    given = Counter(label for decision in held_out for label in decision.labels)
    return {
        "unanswered": sum(not each.labels for each in held_out) / len(held_out),
        "labels": {label: given[label] / len(held_out) for label in labels},
    }


def _from_counts(history: Mapping[str, Any]) -> dict[str, Any]:
    """Make a record from each label's count of rows, for a model that has no other."""
    counts = history.get("label_counts", {})
    return {"labels": {name: count / history["rows"] for name, count in counts.items()}}


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _change(share: Share) -> float:
    return abs((share.now or 0) - (share.training or 0))

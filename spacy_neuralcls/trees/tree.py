"""The tree type."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from .colours import choose_colours, grade
from .svg import draw_trees


class Constituent(NamedTuple):
    """A label over the words from `start` up to, but not including, `end`."""

    start: int
    end: int
    label: str


@dataclass(frozen=True)
class Tree:
    """Words, and the constituents over them with each parent before its children.

    The form is flat, so comparing, copying or pickling a deep tree never recurses.
    """

    words: tuple[str, ...]
    constituents: tuple[Constituent, ...]

    def __post_init__(self) -> None:
        constituents = tuple(outer_first(self.constituents))
        object.__setattr__(self, "words", tuple(self.words))
        object.__setattr__(self, "constituents", constituents)
        if not all(self.words):
            raise ValueError("A tree's words cannot be empty strings.")
        if not constituents or constituents[0][:2] != (0, len(self.words)):
            raise ValueError(f"A tree needs a root over all {len(self.words)} words.")
        open_ends = [len(self.words)]
        for start, end, label in constituents:
            while len(open_ends) > 1 and open_ends[-1] <= start:
                open_ends.pop()
            if not start < end <= open_ends[-1]:
                raise ValueError(
                    f"The constituent {label!r} from {start} to {end} is empty or "
                    "crosses another."
                )
            open_ends.append(end)

    @property
    def label(self) -> str:
        """The label of the root."""
        return self.constituents[0].label

    def _repr_svg_(self) -> str:
        """Draw the tree for a notebook, in colour if its labels are grades."""
        labels = {node.label for node in self.constituents}
        graded = all(grade(label) is not None for label in labels)
        nodes = [(*node, node.label) for node in self.constituents]
        return draw_trees(
            [(self.words, nodes)], choose_colours(labels) if graded else {}
        )


def outer_first(constituents: Iterable[tuple[int, int, str]]) -> list[Constituent]:
    """Sort parents before children. A unary chain keeps its given order."""
    return sorted(map(Constituent._make, constituents), key=lambda c: (c.start, -c.end))

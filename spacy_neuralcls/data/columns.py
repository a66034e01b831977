"""Finding the text and the label among a file's columns or keys."""

from collections.abc import Sequence
from dataclasses import dataclass

from .files import listed

USUAL_NAMES = {
    "text": "text sentence message content body review comment question utterance",
    "label": "label labels category categories class intent sentiment topic cats",
}


class ColumnError(ValueError):
    """A column is missing, or more than one would fit."""


@dataclass(frozen=True)
class Columns:
    """The names that the user asked for. `None` accepts the usual ones."""

    text: str | None = None
    label: str | None = None

    def find(self, names: Sequence[str]) -> tuple[int, int]:
        """The positions of the text and the label."""
        text, label = _find(names, "text", self.text), _find(names, "label", self.label)
        if text == label:
            raise ColumnError(f"{names[text]!r} cannot be both the text and the label.")
        return text, label


def _find(names: Sequence[str], role: str, asked: str | None) -> int:
    if asked is not None and names.count(asked) == 1:
        return names.index(asked)
    folded = [name.strip().casefold() for name in names]
    if asked is not None:
        wanted = [asked.strip().casefold()]
    else:
        wanted = [role] if role in folded else USUAL_NAMES[role].split()
    found = [i for i, name in enumerate(folded) if name in wanted]
    if len(found) == 1:
        return found[0]
    if found:
        raise ColumnError(
            f"{listed([names[i] for i in found])} could each be the {role}. Give "
            f"them distinct names, and choose one with --{role}-column."
        )
    missing = f"{role} column" if asked is None else f"column {asked!r}"
    raise ColumnError(
        f"there is no {missing} among {listed(names, 20)}. The file must name its "
        f"columns; choose one with --{role}-column."
    )

"""The words that decided an answer, for the terminal, a page or a notebook."""

import math
from dataclasses import dataclass

from ..messages import printable
from ..runtime.decisions import CatsTask
from ..wording import number, percent, quoted, shorten
from .report.rendering import render

STRONGEST_SHOWN = 8
STRONGEST_IN_REPR = 3
# A word is left plain below this share of the strongest word's weight.
FAINTEST = 0.1
# Faint to strong, among a terminal's 256 colours. Safe for colour blindness.
BLUES, ORANGES = (153, 117, 75), (223, 215, 208)


@dataclass(frozen=True, kw_only=True, repr=False)
class Explanation:
    """A token's weight is how far `label`'s log-odds, or number, fall without it."""

    tokens: tuple[str, ...]
    whitespace: tuple[str, ...]
    weights: tuple[float, ...]
    label: str
    # The probability of `label`, or None in regression.
    confidence: float | None
    # The labels that the model gives, each with its probability or number.
    answer: dict[str, float]
    task: CatsTask

    def strongest(self, count: int = STRONGEST_SHOWN) -> list[tuple[str, float]]:
        """Return the `count` tokens that weigh most either way, with their weights."""
        pairs = zip(self.tokens, self.weights, strict=True)
        words = [(token, weight) for token, weight in pairs if token.strip()]
        return sorted(words, key=lambda pair: -abs(pair[1]))[:count]

    def to_text(self, *, colour: bool = False) -> str:
        """Return what `neuralcls explain` prints. `colour` adds escape codes."""
        pieces = (
            (_paint(printable(token), share) if colour else printable(token)) + space
            for token, space, _, share in self._words()
        )
        sides = "for and against"
        if colour:
            sides = f"{_paint('for', 1)} and {_paint('against', -1)}"
        strongest = self._strongest_rows()
        width = max(len(weight) for _, weight, _ in strongest)
        return "\n".join(
            [
                self._answer_line(),
                "",
                "".join(pieces),
                "",
                f"Strongest words {sides} {self._subject()}:",
                *(f"  {weight:>{width}}  {word}" for word, weight, _ in strongest),
            ]
        )

    def to_html(self) -> str:
        """Render a whole page, which needs no other file."""
        return self._render("explanation_page.html")

    def __repr__(self) -> str:
        words = ", ".join(
            f"{quoted(token)} {self._show(weight)}"
            for token, weight in self.strongest(STRONGEST_IN_REPR)
        )
        confidence = "" if self.confidence is None else f" ({percent(self.confidence)})"
        return f"<Explanation of {quoted(self.label)}{confidence}: {words}>"

    def _repr_html_(self) -> str:
        return self._render("explanation.html")

    def _render(self, template: str) -> str:
        return render(
            template,
            answer=self._answer_line(),
            subject=self._subject(),
            words=self._words(),
            strongest=self._strongest_rows(),
        )

    def _words(self) -> list[tuple[str, str, str, float]]:
        rows = zip(self.tokens, self.whitespace, self.weights, strict=True)
        largest = self._largest()
        return [(token, space, self._show(w), w / largest) for token, space, w in rows]

    def _strongest_rows(self) -> list[tuple[str, str, float]]:
        largest = self._largest()
        return [
            (shorten(token, 60), self._show(weight), weight / largest)
            for token, weight in self.strongest()
        ]

    def _largest(self) -> float:
        return max(map(abs, self.weights)) or 1.0

    def _show(self, weight: float) -> str:
        if self.task == "regression":
            return ("+" if weight >= 0 else "") + number(weight)
        return f"{weight:+.2f}"

    def _subject(self) -> str:
        if self.task == "regression":
            return f"a higher {quoted(self.label)}"
        return f"{quoted(self.label)} ({percent(self.confidence)}), in log-odds"

    def _answer_line(self) -> str:
        if not self.answer:
            unsure = "none, as the model is not sure enough"
            return f"Answer: {unsure if self.task == 'textcat' else 'no label'}."
        show = number if self.task == "regression" else percent
        parts = (f"{quoted(name)} ({show(n)})" for name, n in self.answer.items())
        return f"Answer: {', '.join(parts)}."


def _paint(text: str, share: float) -> str:
    if abs(share) < FAINTEST or text.isspace():
        return text
    shades = BLUES if share > 0 else ORANGES
    shade = shades[math.ceil(abs(share) * len(shades)) - 1]
    underline = "" if share > 0 else "4;"
    # Black text, so that it reads on dark and light terminals alike.
    return f"\x1b[{underline}38;5;16;48;5;{shade}m{text}\x1b[0m"

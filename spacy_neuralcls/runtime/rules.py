"""How a model reads a text: the rules of spaCy's tokenizer, as plain data."""

import re
from dataclasses import dataclass

from .checks import check_items, check_type, require
from .forms import LATEST_FORM

# Each pattern, in the order that spaCy takes them, and the method that it calls.
METHODS = {
    "prefix": "search",
    "suffix": "search",
    "infix": "finditer",
    "token": "match",
    "url": "match",
}


@dataclass(frozen=True)
class Rules:
    """A tokenizer's patterns and special cases.

    `patterns` has a regular expression for some of `METHODS`. `specials` has the
    lengths of each special case's tokens. With `faster_heuristics`, a special case
    that no affix would split is only found as a whole chunk. `form` is the version
    of the normal form that is split, in a model that normalises its texts.
    """

    patterns: dict[str, str]
    specials: dict[str, list[int]]
    faster_heuristics: bool
    form: int = 1

    def __post_init__(self) -> None:
        check_type("the tokenizer's patterns", self.patterns, dict)
        require(self.patterns.keys() <= METHODS.keys(), "known patterns")
        check_items("a pattern", [*self.patterns.values()], str)
        check_type("the special cases", self.specials, dict)
        for text, lengths in self.specials.items():
            check_items("a token's length", lengths, int)
            fits = lengths and min(lengths) > 0 and sum(lengths) == len(text)
            require(fits, "a special case's tokens to make up its text")
        check_type("faster_heuristics", self.faster_heuristics, bool)
        require(self.form in range(1, LATEST_FORM + 1), "a known normal form")


class Pattern:
    """A regular expression, compiled on first use, since some take seconds."""

    def __init__(self, source: str, method: str) -> None:
        self.source, self.method = source, method
        self._compiled: re.Pattern[str] | None = None

    def find(self, text: str) -> list[tuple[int, int]]:
        """The start and end of each match."""
        if self._compiled is None:
            try:
                self._compiled = re.compile(self.source)
            except (re.error, OverflowError, RecursionError) as error:
                raise ValueError(f"A tokenizer's pattern is invalid: {error}") from None
        found = getattr(self._compiled, self.method)(text)
        if self.method == "finditer":
            return [match.span() for match in found]
        return [found.span()] if found else []


def patterns_of(rules: Rules) -> dict[str, Pattern]:
    return {name: Pattern(text, METHODS[name]) for name, text in rules.patterns.items()}

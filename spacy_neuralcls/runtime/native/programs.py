"""Compiles a tokenizer's regular expression to a program for `pattern.c`.

Python's `re` takes tens of microseconds for a chunk, and holds the GIL. It still
matches any pattern that uses more than spaCy's own do.

An instruction is its number, the address of the next, and then its operands:

    ONE     set                     one character of a set
    RUN     set, least, most        as many as possible, and then fewer
    EITHER  first                   tries `first`, and then the next
    SWITCH  129 addresses           by the ASCII character at hand, the last being for
                                    the text's end, or else the next
    LOOK    body, back, is_negated  a lookahead, or a lookbehind of `back` characters

A set is a bit for each ASCII character, is_negated, its categories, and its ranges.
"""

import functools
import re
import sys
from typing import Any, NamedTuple

import numpy as np

if sys.version_info >= (3, 11):
    from re import _parser as parser  # type: ignore[attr-defined]
else:
    import sre_parse as parser

FAIL, ACCEPT, ONE, RUN, EITHER, SWITCH, LOOK, BEGIN, END = range(9)
# In the order of their bits in pattern.c.
CATEGORIES = {
    "CATEGORY_DIGIT": r"\d",
    "CATEGORY_NOT_DIGIT": r"\D",
    "CATEGORY_SPACE": r"\s",
    "CATEGORY_NOT_SPACE": r"\S",
    "CATEGORY_WORD": r"\w",
    "CATEGORY_NOT_WORD": r"\W",
}
ASCII = 128
# The bits of a `Start`: each ASCII character, the text's end, and all else.
AT_END, OTHER = 1 << ASCII, 2 << ASCII
ANYTHING = 2 * OTHER - 1

# Parsing a longer pattern would delay the first answer.
MAX_SOURCE_CHARS = 100_000
MAX_PROGRAM = 2**18
MAX_REPEATS = 2**31 - 1
MIN_SWITCHED = 4


class Program(NamedTuple):
    code: np.ndarray
    entry: int
    # The address of a bitmap for each ASCII character: after which a match can start.
    openings: int
    is_anchored: bool


class Start(NamedTuple):
    """An instruction's address, and where it can succeed.

    That is at one of `chars`, and after one of `before`. With `options`, it is also
    where one of those can.
    """

    address: int
    chars: int
    before: int = ANYTHING
    options: tuple["Start", ...] = ()


class UnsupportedError(Exception):
    pass


@functools.lru_cache(maxsize=32)
def compile_pattern(source: str) -> Program | None:
    """Compile a pattern for the C matcher, or return `None` to leave it to `re`."""
    if len(source) > MAX_SOURCE_CHARS:
        return None
    try:
        parsed = parser.parse(source)
        if parsed.state.flags != re.UNICODE:
            return None
        compiler = _Compiler()
        entry = compiler.sequence(parsed, compiler.accept)
        openings = compiler.emit_openings(entry)
    except (UnsupportedError, re.error, OverflowError, RecursionError):
        return None
    code = np.array(compiler.code, dtype=np.int64).astype(np.int32)
    return Program(code, entry.address, openings, compiler.code[entry.address] == BEGIN)


class _Compiler:
    """Emits a pattern's instructions from its end, so each knows what follows it."""

    def __init__(self) -> None:
        self.code = [FAIL]
        self.accept = Start(self._emit(ACCEPT), ANYTHING)
        self._sets: dict[tuple, Start] = {}

    def sequence(self, items: Any, then: Start) -> Start:
        for kind, value in reversed(items):
            then = self._item(str(kind), value, then)
        return then

    def emit_openings(self, entry: Start) -> int:
        by_before: dict[int, int] = {}
        for _, chars, before, _ in entry.options or [entry]:
            by_before[before] = by_before.get(before, 0) | chars
        bitmaps = [0] * ASCII
        for before, chars in by_before.items():
            for char in range(ASCII):
                bitmaps[char] |= before if chars >> char & 1 else 0
        return self._emit(*(word for bits in bitmaps for word in _words(bits)))

    def _item(self, kind: str, value: Any, then: Start) -> Start:
        if chars := self._char_set(kind, value):
            return Start(self._emit(ONE, then.address, chars.address), chars.chars)
        if kind == "BRANCH":
            return self._branch([self.sequence(items, then) for items in value[1]])
        if kind == "MAX_REPEAT":
            least, most, items = value
            return self._repeat(least, min(most, MAX_REPEATS), items, then)
        if kind == "SUBPATTERN" and not any(value[1:3]):
            return self.sequence(value[3], then)
        if kind in ("ASSERT", "ASSERT_NOT"):
            direction, items = value
            shortest, longest = items.getwidth() if direction < 0 else (0, 0)
            if shortest != longest or longest > MAX_REPEATS:
                raise UnsupportedError
            body = self.sequence(items, self.accept)
            operands = body.address, longest, kind == "ASSERT_NOT"
            address = self._emit(LOOK, then.address, *operands)
            if kind == "ASSERT" and direction > 0:
                return Start(address, then.chars & body.chars)
            is_known = kind == "ASSERT" and longest == 1
            return Start(address, then.chars, body.chars if is_known else ANYTHING)
        if kind == "AT" and str(value) == "AT_BEGINNING":
            return Start(self._emit(BEGIN, then.address), then.chars)
        if kind == "AT" and str(value) == "AT_END":
            return Start(self._emit(END, then.address), AT_END | 1 << ord("\n"))
        raise UnsupportedError

    def _branch(self, options: list[Start]) -> Start:
        chars = functools.reduce(int.__or__, (option.chars for option in options))
        if len(options) < MIN_SWITCHED:
            address = self._chain(tuple(each.address for each in options))
            return Start(address, chars, ANYTHING, tuple(options))
        chain = functools.cache(self._chain)
        *by_char, otherwise = (
            chain(tuple(each.address for each in options if each.chars >> bit & 1))
            for bit in range(ASCII + 2)
        )
        address = self._emit(SWITCH, otherwise, *by_char)
        return Start(address, chars, ANYTHING, tuple(options))

    def _chain(self, addresses: tuple[int, ...]) -> int:
        """Emit a choice that tries each in turn. With none, it is FAIL."""
        rest = 0
        for address in reversed(addresses):
            rest = self._emit(EITHER, rest, address) if rest else address
        return rest

    def _repeat(self, least: int, most: int, items: Any, then: Start) -> Start:
        if len(items) == 1 and (chars := self._char_set(str(items[0][0]), items[0][1])):
            address = self._emit(RUN, then.address, chars.address, least, most)
            return Start(address, chars.chars if least else chars.chars | then.chars)
        if not items.getwidth()[0] and most != 1:
            # `re` has rules of its own to end a loop that consumes nothing.
            raise UnsupportedError
        rest = then
        if most == MAX_REPEATS:
            rest = Start(self._emit(EITHER, then.address, 0), ANYTHING)
            body = self.sequence(items, rest)
            self.code[rest.address + 2] = body.address
        else:
            for _ in range(most - least):
                rest = self._branch([self.sequence(items, rest), then])
        for _ in range(least):
            rest = self.sequence(items, rest)
        return rest

    def _char_set(self, kind: str, value: Any) -> Start | None:
        """Convert an item that matches exactly one character to its set."""
        if kind == "IN":
            members = tuple((str(name), member) for name, member in value)
        elif kind == "LITERAL":
            members = (("LITERAL", value),)
        elif kind in ("NOT_LITERAL", "ANY"):
            excluded = ord("\n") if kind == "ANY" else value
            members = ("NEGATE", None), ("LITERAL", excluded)
        else:
            return None
        if members not in self._sets:
            self._sets[members] = self._emit_set(members)
        return self._sets[members]

    def _emit_set(self, members: tuple[tuple[str, Any], ...]) -> Start:
        is_negated, categories, bits, ranges = False, 0, 0, []
        for kind, value in members:
            if kind == "NEGATE":
                is_negated = True
            elif kind in ("LITERAL", "RANGE"):
                low, high = (value, value) if kind == "LITERAL" else value
                bits |= (1 << min(high + 1, ASCII)) - (1 << min(low, ASCII))
                if high >= ASCII:
                    ranges.append((low, high + 1))
            elif kind == "CATEGORY" and str(value) in CATEGORIES:
                categories |= 1 << [*CATEGORIES].index(str(value))
                matches = re.compile(CATEGORIES[str(value)]).match
                bits |= sum(1 << c for c in range(ASCII) if matches(chr(c)))
            else:
                raise UnsupportedError
        if is_negated:
            bits ^= AT_END - 1
        bounds = _merge(ranges)
        address = self._emit(
            *_words(bits), is_negated, categories, len(bounds) // 2, *bounds
        )
        has_others = is_negated or categories or ranges
        return Start(address, bits | OTHER if has_others else bits)

    def _emit(self, *values: int) -> int:
        if len(self.code) > MAX_PROGRAM:
            raise UnsupportedError
        self.code += values
        return len(self.code) - len(values)


def _words(bits: int) -> list[int]:
    return [bits >> shift & 0xFFFFFFFF for shift in range(0, ASCII, 32)]


def _merge(ranges: list[tuple[int, int]]) -> list[int]:
    """Merge ranges into sorted, disjoint ones, and list their starts and ends."""
    bounds: list[int] = []
    for start, end in sorted(ranges):
        if bounds and start <= bounds[-1]:
            bounds[-1] = max(bounds[-1], end)
        else:
            bounds += start, end
    return bounds

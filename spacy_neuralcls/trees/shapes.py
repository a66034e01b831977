"""Binary trees whose shape depends only on the number of words."""

from collections.abc import Callable

Bounds = tuple[int, int]


def balanced(size: int) -> list[Bounds]:
    """Halve each phrase, the left half taking the odd word."""
    phrases = [(0, size)] if size > 1 else []
    for start, end in phrases:
        middle = (start + end + 1) // 2
        if middle - start > 1:
            phrases.append((start, middle))
        if end - middle > 1:
            phrases.append((middle, end))
    return phrases


def left(size: int) -> list[Bounds]:
    """Branch to the left: (((a b) c) d)."""
    return [(0, end) for end in range(size, 1, -1)]


def right(size: int) -> list[Bounds]:
    """Branch to the right: (a (b (c d)))."""
    return [(start, size) for start in range(size - 1)]


# Each gives the phrases of two words or more.
SHAPES: dict[str, Callable[[int], list[Bounds]]] = {
    "balanced": balanced,
    "left": left,
    "right": right,
}

"""Phrases projected from a dependency parse."""

from collections.abc import Sequence

from .shapes import Bounds


def project(heads: Sequence[int]) -> list[Bounds]:
    """Find each word's phrase: the unbroken run of its descendants around it.

    `heads[i]` is the index of word i's head. A root points at itself or outside.
    In a projective parse the run is the whole subtree. Otherwise a descendant
    that is cut off joins a higher phrase, so phrases never cross.
    """
    size = len(heads)
    children: list[list[int]] = [[] for _ in heads]
    stack = []
    for word, head in enumerate(heads):
        if head != word and 0 <= head < size:
            children[head].append(word)
        else:
            stack.append(word)
    order = []
    while stack:
        order.append(stack.pop())
        stack.extend(children[order[-1]])
    rank = {word: i for i, word in enumerate(order)}

    phrases = [(word, word + 1) for word in range(size)]
    subtree_sizes = [1] * size
    for word in reversed(order):
        subtree_sizes[word] += sum(subtree_sizes[child] for child in children[word])
        descendants = range(rank[word], rank[word] + subtree_sizes[word])
        start, end = phrases[word]
        while rank.get(start - 1, -1) in descendants:
            start = phrases[start - 1][0]
        while rank.get(end, -1) in descendants:
            end = phrases[end][1]
        phrases[word] = (start, end)
    return phrases

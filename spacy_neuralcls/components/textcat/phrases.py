"""The phrases of a Doc's trees, as training examples and as spans to label."""

import random
from collections.abc import Iterable, Sequence

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from ...architectures.classifier import Subtrees
from ...architectures.excerpts import excerpts
from ...trees.shapes import Bounds
from ...trees.spans import read_bounds, word_positions
from .labeller import Labeller
from .targets import Target

# Of the phrases that must be encoded alone, each step draws this many from a text.
SAMPLED_PHRASES = 6


def find_phrases(doc: Doc, key: str) -> list[Bounds]:
    """List each constituent and each word once. A Doc without trees has none."""
    if key not in doc.spans:
        return []
    words = ((i, i + 1) for i in word_positions(doc))
    return list(dict.fromkeys([*read_bounds(doc, key), *words]))


def phrase_docs(doc: Doc, phrases: Iterable[Bounds], keys: Sequence[str]) -> list[Doc]:
    return list(excerpts(doc, (np.arange(*bounds) for bounds in phrases), keys))


def phrase_batch(
    examples: Sequence[Example],
    targets: Sequence[Target],
    labeller: Labeller,
    key: str,
    *,
    prefix: str,
    tree_keys: Sequence[str],
) -> tuple[list[Doc] | Subtrees, np.ndarray, np.ndarray]:
    """Make a training batch of the texts, and the phrases that their trees label.

    Returns the network's input, and a row of truth and of weights for each node.
    A phrase that is a node of a tree encoder's tree comes from the text's own
    pass. Any other becomes a Doc of its own.
    """
    docs: list[Doc] = []
    nodes: list[list[Bounds]] = []
    # Few rows differ, so each is made once, and the weights are put on after.
    distinct = [target._replace(weight=1.0) for target in targets]
    row_of_label: dict[str, int | None] = {}
    rows, scales = [], []
    for i, (example, target) in enumerate(zip(examples, targets, strict=True)):
        doc, labelled = target.doc, {}
        if not len(doc):
            continue
        for bounds, label in _gold_phrases(example, key).items():
            if label not in row_of_label:
                cats = phrase_cats(label, prefix, labeller)
                row_of_label[label] = len(distinct) if cats else None
                if cats:
                    distinct.append(Target(doc, cats, 1.0))
            if (row := row_of_label[label]) is not None:
                labelled[bounds] = row
        if target.cats:
            labelled.pop((0, len(doc)), None)
        in_tree = set(find_phrases(doc, key) if tree_keys else ())
        own = [bounds for bounds in labelled if bounds in in_tree]
        others = [bounds for bounds in labelled if bounds not in in_tree]
        others = random.sample(others, min(len(others), SAMPLED_PHRASES))
        docs.append(doc)
        nodes.append([(0, len(doc)), *own])
        if others:
            docs += phrase_docs(doc, others, tree_keys)
            nodes += [[(0, end - start)] for start, end in others]
        rows += [i, *(labelled[bounds] for bounds in own + others)]
        # The text's own label is what is scored, and its many nodes would drown it.
        scales.append(target.weight * (1 + len(own)) ** 0.5)
        scales += [target.weight] * len(own + others)
    truth, weights = labeller.truth(distinct).dense()
    inputs = Subtrees(docs, nodes) if tree_keys else docs
    return inputs, truth[rows], weights[rows] * np.c_[scales]


def _gold_phrases(example: Example, key: str) -> dict[Bounds, str]:
    doc = example.predicted
    labels: dict[Bounds, str] = {}
    for span in example.reference.spans.get(key, ()):
        if found := doc.char_span(span.start_char, span.end_char):
            labels.setdefault((found.start, found.end), span.label_)
    return labels


def phrase_cats(label: str, prefix: str, labeller: Labeller) -> dict[str, float] | None:
    """Turn a phrase's label into cats, or `None` if this component lacks it."""
    name = label.removeprefix(prefix)
    if labeller.task != "regression":
        return {name: 1.0} if name in labeller.labels else None
    try:
        return {labeller.labels[0]: float(name)} if len(labeller.labels) == 1 else None
    except ValueError:
        return None

"""Small models of every shape with random weights, and odd texts. Only numpy."""

import contextlib
import io
import random
from dataclasses import replace
from unittest import mock

import numpy as np

from spacy_neuralcls.runtime import features, parts
from spacy_neuralcls.runtime.early_exit import EarlyExit
from spacy_neuralcls.runtime.engine import KERNELS_VARIABLE, available_kernels
from spacy_neuralcls.runtime.model_file import Contents, write_model
from spacy_neuralcls.runtime.quantize import quantize_matrix, quantize_table
from spacy_neuralcls.runtime.readout import Readout
from spacy_neuralcls.runtime.rules import Rules

COMPILED = [name for name in available_kernels() if name != "numpy"]

RULES = Rules(
    patterns={
        "prefix": r"^[(\"']|^\.\.+",
        "suffix": r"[)\"'!?,]$|\.\.+$|(?<=[a-z])\.$",
        "infix": r"(?<=\w)[-/](?=\w)",
        "url": r"^\w+://\S+$",
    },
    specials={"can't": [2, 3], ":)": [2], "e.g.": [4], "New York": [8]},
    faster_heuristics=True,
)
WORDS = [
    *["my", "My", "parcel", "PARCEL", "late", "det", "a", "I", "can't", "e.g.", "2024"],
    *["well-known", "(late)", ":)", "New", "York", "!!!", "...", "http://x.org/a-b"],
    *[
        "é",
        "İstanbul",
        "ΟΔΟΣ",
        "ß",
        "ǅ",
        "ﬁn",
        "²",
        "한국어",
        "🙂",
        "a\ud83db",
        "\0",
        "\n",
    ],
    *["x" * 41, "İ" * 45, "Ab1-" * 30, "🙂" * 50, " ", "\xa0", "\u200b", "``", "''"],
]
SYMBOLS = parts.Symbols(
    np.array([features.murmur("det")], np.uint64), np.array([415], np.uint32)
)
# Around the sizes of the kernels' vectors, panels and blocks.
SIZES = [1, 3, 8, 15, 16, 17, 33, 64, 65, 130]


@contextlib.contextmanager
def using(kernels):
    with mock.patch.dict("os.environ", {KERNELS_VARIABLE: kernels}):
        yield


def texts(seed, count=20):
    rng = random.Random(seed)
    made = [" ".join(rng.choices(WORDS, k=rng.randint(0, 12))) for _ in range(count)]
    return ["", *made, "late " * 40]


def _floats(rng, *shape, scale=1.0):
    return (scale * rng.standard_normal(shape)).astype(np.float32)


def _size(rng):
    return int(rng.choice(SIZES))


def _key(word):
    return 415 if word == "det" else features.murmur(word)


def matrix(rng, outputs, inputs, int8, *, has_bias=True):
    weights = _floats(rng, outputs, inputs, scale=1.5 * inputs**-0.5)
    bias = _floats(rng, outputs, scale=0.3 * has_bias)
    if not int8:
        return parts.Matrix(weights, None, bias)
    codes, scales = quantize_matrix(weights)
    return parts.Matrix(codes, scales.ravel(), bias)


def embedding(rng, int8):
    width, vectors = _size(rng), None
    if rng.random() < 0.7:
        keys = np.unique(np.array([*map(_key, WORDS[::2])], np.uint64))
        rows = rng.integers(7, size=len(keys)).astype(np.uint32)
        table = _floats(rng, 7, rng.integers(1, width + 1))
        table, scale = quantize_table(table) if int8 else (table, 2.0)
        by_lower = bool(rng.integers(2))
        vectors = parts.Vectors(keys, rows, table, scale, not int8, by_lower)
    table = _floats(rng, rng.choice([1, 64, 99]), rng.integers(1, width + 1))
    table, scale = quantize_table(table) if int8 else (table, 1.0)
    return parts.Embedding(
        bias=_floats(rng, width),
        table=table,
        bag_weights=np.float32([0.5, 1, 1, 0.5]) * np.float32(scale),
        ngram_sizes=[[], [3, 4], [1, 9]][rng.integers(3)],
        has_pairs=bool(rng.integers(2)),
        vectors=vectors,
    )


def layer(rng, inputs, int8, *, is_first):
    if rng.random() < 0.5:
        units = [_size(rng) for _ in range(rng.integers(1, 3))]
        recurrent = [matrix(rng, 4 * n, n, int8, has_bias=False) for n in units]
        return parts.LSTM(matrix(rng, 4 * sum(units), inputs, int8), recurrent)
    is_residual = not is_first and bool(rng.integers(2))
    counts = (
        [inputs] if is_residual else [_size(rng) for _ in range(rng.integers(1, 4))]
    )
    sizes = rng.integers(1, 6, len(counts)).tolist()
    # The library's tanh and ours differ in the last bit, which rounding could magnify.
    activations = ["relu", "identity"] + ([] if int8 else ["tanh", "sigmoid"])
    return parts.Convolution(
        matrix(rng, int(np.dot(sizes, counts)), inputs, int8),
        sizes,
        counts,
        _floats(rng, sum(counts)),
        str(rng.choice(activations)),
        is_residual,
    )


def network(rng, int8, labels):
    """With no `labels`, it gives a state for each token."""
    first = embedding(rng, int8)
    width, layers, head = first.width, [], []
    for depth in range(rng.integers(4)):
        layers.append(layer(rng, width, int8, is_first=not depth))
        width = layers[-1].width
    if not labels:
        return parts.Network(first, layers, None, [])
    for activation in rng.choice(["relu", "tanh", "sigmoid"], rng.integers(3)).tolist():
        head.append(parts.Dense(matrix(rng, _size(rng), width, False), activation))
        width = head[-1].matrix.outputs
    head.append(parts.Dense(matrix(rng, labels, width, False), "identity"))
    return parts.Network(first, layers, str(rng.choice(["max", "mean"])), head)


def sparse(weights):
    rows, labels = weights.nonzero()
    sizes = np.bincount(rows, minlength=len(weights)).astype(np.uint16)
    return parts.SparseWeights(sizes, labels.astype(np.uint8), weights[rows, labels])


def vector_block(rng, labels, embedded):
    """It may share the keys, or the table too, of the network's vectors."""
    keys = np.unique(np.array([_key(word.lower()) for word in WORDS[:30:3]], np.uint64))
    rows = rng.integers(7, size=len(keys)).astype(np.uint32)
    table, scale = quantize_table(_floats(rng, 7, _size(rng)))
    if embedded and rng.random() < 0.7:
        keys, rows = embedded.keys, embedded.rows
        table = embedded.table if rng.random() < 0.7 else table
    return parts.VectorBlock(
        parts.Vectors(keys, rows, table, scale, False, True),
        (1 + np.abs(_floats(rng, len(keys)))).astype(np.float16),
        _floats(rng, table.shape[1], labels, scale=0.3).astype(np.float16),
    )


def ngrams(rng, int8, labels, embedded=None):
    lower = [word.lower() for word in WORDS[:30]]
    words = np.array([*map(_key, rng.choice(lower, 300).tolist())], np.uint64)
    pairs = features.pair_hashes(words, np.full(100, 3))
    chars = [features.murmur(x) for word in lower for x in features.char_features(word)]

    def block(hashes):
        keys = np.unique(features.ngram_keys(hashes))
        weights = _floats(rng, len(keys), labels, scale=30 if int8 else 1)
        weights = weights.clip(-127, 127).astype(np.int8 if int8 else np.float16)
        if rng.random() < 0.5:
            weights = sparse(weights * (rng.random(weights.shape) < 0.3))
        return parts.NgramBlock(
            keys,
            (1 + np.abs(_floats(rng, len(keys)))).astype(rng.choice(["f2", "f4"])),
            weights,
            _floats(rng, labels, scale=0.03 if int8 else 1),
        )

    blocks = block(np.concatenate([words[:30], pairs])), block(chars[::2])
    vectors = vector_block(rng, labels, embedded) if rng.random() < 0.7 else None
    return parts.Ngrams(*blocks, _floats(rng, labels), bool(rng.integers(2)), vectors)


def classifier(rng, int8, labels):
    """A network and an n-gram model."""
    first = network(rng, int8, labels)
    return first, ngrams(rng, int8, labels, first.embedding.vectors)


def contents(seed, task="textcat", *, int8=True, **optional):
    rng, labels = np.random.default_rng(seed), ["a", "b", "c"]
    is_number = task == "regression"
    readout = Readout(
        task=task,
        labels=labels,
        blend=[0.7, 1.5, 0.1],
        means=[100.0 * is_number] * 3,
        deviations=[5.0 if is_number else 1.0] * 3,
        thresholds=[0.5] * 3,
        precision=None,
        scores_empty_texts=True,
        **optional,
    )
    made = classifier(rng, int8, 3)
    return Contents(RULES, int8, SYMBOLS, *made, readout, "en", {"rows": 9})


def exiting(seed):
    """A model with an early exit."""
    rng = np.random.default_rng(seed)
    first = replace(embedding(rng, True), has_pairs=False)
    units = [_size(rng) for _ in range(1 + seed % 2)]
    recurrent = [matrix(rng, 4 * n, n, True, has_bias=False) for n in units]
    lstm = parts.LSTM(matrix(rng, 4 * sum(units), first.width, True), recurrent)
    head = [parts.Dense(matrix(rng, 3, lstm.width, False), "identity")]
    return replace(
        contents(seed),
        network=parts.Network(first, [lstm], "max", head),
        early_exit=EarlyExit(0.9, 0.2, _floats(rng, 3), 2.0, 3.0),
    )


def to_bytes(made):
    file = io.BytesIO()
    write_model(file, made)
    return file.getvalue()

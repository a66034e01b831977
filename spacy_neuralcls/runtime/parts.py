"""A model as plain arrays and settings: what the engine runs and the file holds.

Each part checks its shapes and indices when it is made, so the kernels need not.
`schema.py` lists each part's fields in order, for the file.
"""

import functools
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from .checks import check_array, check_ascending, require
from .features import NGRAM_KEY_BITS
from .quantize import fits_16_bits

Activation = Literal["identity", "relu", "tanh", "sigmoid"]

# Keeps every size and offset within the kernels' 32 bits.
MAX_SIZE = 2**24
UNSIGNED = "uint8 uint16 uint32"


@dataclass(frozen=True, eq=False)
class Vectors:
    """Pretrained vectors. A word's key is looked up, and then its lower case's."""

    keys: np.ndarray
    rows: np.ndarray
    table: np.ndarray
    # A row is multiplied by this, after it is brought to length 1 if `is_normalized`.
    scale: float
    is_normalized: bool
    by_lower: bool

    def __post_init__(self) -> None:
        dtypes = "float32" if self.is_normalized else "float32 int8"
        check_array("the vectors", self.table, dtypes, None, None)
        check_array("the vectors' keys", self.keys, "uint64", None)
        check_array("the vectors' rows", self.rows, "uint32", len(self.keys))
        check_ascending("the vectors' keys", self.keys)
        require(self.rows.max() < len(self.table), "each key's row to exist")


@dataclass(frozen=True, eq=False)
class Embedding:
    """A word's embedding.

    It is the bias, plus a vector in the first columns, plus hashed rows in the last.
    """

    bias: np.ndarray
    table: np.ndarray
    # For the mean of the word's row, its n-grams' rows, its form's and its pair's.
    bag_weights: np.ndarray
    ngram_sizes: list[int]
    has_pairs: bool
    vectors: Vectors | None

    def __post_init__(self) -> None:
        check_array("the embedding's bias", self.bias, "float32", None)
        check_array("the embedding's table", self.table, "float32 int8", None, None)
        check_array("the bags' weights", self.bag_weights, "float32", 4)
        require(all(0 < n < MAX_SIZE for n in self.ngram_sizes), "n-grams of 1 or more")
        for table in (self.table, (self.vectors or self).table):
            require(table.shape[1] <= self.width, "rows that fit the embedding")

    @property
    def width(self) -> int:
        return len(self.bias)


@dataclass(frozen=True, eq=False)
class Matrix:
    """The map `x @ weights.T + bias`. int8 weights have a scale for each output."""

    weights: np.ndarray
    scales: np.ndarray | None
    bias: np.ndarray

    def __post_init__(self) -> None:
        dtype = "float32" if self.scales is None else "int8"
        check_array("a matrix", self.weights, dtype, None, None)
        check_array("a bias", self.bias, "float32", self.outputs)
        require(max(self.weights.shape) < MAX_SIZE, "a smaller matrix")
        if self.scales is not None:
            check_array("a matrix's scales", self.scales, "float32", self.outputs)
            require(fits_16_bits(self.weights).all(), "sums that fit in 16 bits")

    @property
    def outputs(self) -> int:
        return self.weights.shape[0]

    @property
    def inputs(self) -> int:
        return self.weights.shape[1]


@dataclass(frozen=True, eq=False)
class Convolution:
    """A layer of `counts[i]` filters that cover `sizes[i]` tokens, side by side.

    `input` gives a token's products: by filter size, then by position, then by filter.
    An even size reaches one token further right than left.
    """

    input: Matrix
    sizes: list[int]
    counts: list[int]
    bias: np.ndarray
    activation: Activation
    is_residual: bool

    def __post_init__(self) -> None:
        require(min(self.sizes + self.counts) > 0, "filters of size 1 or more")
        pairs = zip(self.sizes, self.counts, strict=True)
        products = sum(size * count for size, count in pairs)
        require(products == self.input.outputs, "a product for each filter's position")
        check_array("a layer's bias", self.bias, "float32", self.width)
        require(self.activation in get_args(Activation), "a known activation")
        if self.is_residual:
            require(self.width == self.input.inputs, "a residual of the same width")

    @property
    def width(self) -> int:
        return sum(self.counts)

    def banks(self) -> list[tuple[int, int, int, int]]:
        """For each size: itself, its count, its first product and its first filter."""
        banks, source, target = [], 0, 0
        for size, count in zip(self.sizes, self.counts, strict=True):
            banks.append((size, count, source, target))
            source, target = source + size * count, target + count
        return banks


@dataclass(frozen=True, eq=False)
class LSTM:
    """An LSTM layer in one direction or two.

    `recurrent` has a matrix for reading forwards and perhaps one for backwards.
    `input` gives each direction's gates in turn: input, forget, candidate, output.
    It has all the bias.
    """

    input: Matrix
    recurrent: list[Matrix]

    def __post_init__(self) -> None:
        require(len(self.recurrent) in (1, 2), "one or two directions")
        for matrix in self.recurrent:
            require(matrix.outputs == 4 * matrix.inputs, "four gates for each unit")
            require((matrix.scales is None) == (self.input.scales is None), "one type")
            require(not matrix.bias.any(), "no recurrent bias")
        require(self.input.outputs == 4 * self.width, "a product for each gate")

    @property
    def width(self) -> int:
        return sum(matrix.inputs for matrix in self.recurrent)


@dataclass(frozen=True, eq=False)
class Dense:
    """A layer of the head, which runs once for each text."""

    matrix: Matrix
    activation: Activation

    def __post_init__(self) -> None:
        require(self.activation in get_args(Activation), "a known activation")


@dataclass(frozen=True, eq=False)
class Network:
    """Layers over the tokens, then pooling, then the head's layers over the text.

    With no pooling it has no head, and gives each token's state.
    """

    embedding: Embedding
    layers: list[Convolution | LSTM]
    pooling: Literal["max", "mean"] | None
    head: list[Dense]

    def __post_init__(self) -> None:
        require(self.pooling in ("max", "mean", None), "a known pooling")
        require(bool(self.head) == bool(self.pooling), "a head only after pooling")
        if self.layers and isinstance(self.layers[0], Convolution):
            require(not self.layers[0].is_residual, "no residual in the first layer")
        if self.head:
            require(self.head[-1].activation == "identity", "a linear last layer")
        inputs = [layer.input.inputs for layer in self.layers]
        inputs += [dense.matrix.inputs for dense in self.head]
        require(inputs == self._widths()[:-1], "each layer to fit the one before")

    @property
    def state_width(self) -> int:
        return self._widths()[len(self.layers)]

    @property
    def output_width(self) -> int:
        return self._widths()[-1]

    def _widths(self) -> list[int]:
        return [
            self.embedding.width,
            *(layer.width for layer in self.layers),
            *(dense.matrix.outputs for dense in self.head),
        ]


@dataclass(frozen=True, eq=False)
class SparseWeights:
    """The entries of a (keys, labels) table that are not 0, key by key.

    A key has the next `sizes[key]` of `labels` and of `values`.
    """

    sizes: np.ndarray
    labels: np.ndarray
    values: np.ndarray

    def __post_init__(self) -> None:
        check_array("the rows' sizes", self.sizes, UNSIGNED, None)
        entries = int(self.sizes.sum(dtype=np.uint64))
        require(entries < 2**32, "fewer weights")
        check_array("the weights' labels", self.labels, UNSIGNED, entries)
        check_array("the n-grams' weights", self.values, "float16 int8", entries)

    @functools.cached_property
    def starts(self) -> np.ndarray:
        """Where each key's entries start, and lastly where they all end."""
        return np.pad(self.sizes.cumsum(dtype=np.uint32), (1, 0))

    def dense_rows(self, rows: np.ndarray, width: int) -> np.ndarray:
        """Spell out the weights of some keys: (rows, width)."""
        sizes = self.sizes[rows].astype(np.intp)
        skipped = self.starts[rows] - (sizes.cumsum() - sizes)
        entries = np.arange(sizes.sum()) + np.repeat(skipped, sizes)
        table = np.zeros((len(rows), width), self.values.dtype)
        owners = np.repeat(np.arange(len(rows)), sizes)
        table[owners, self.labels[entries]] = self.values[entries]
        return table


@dataclass(frozen=True, eq=False)
class NgramBlock:
    """One kind of n-gram. `weights` is (keys, labels), and `scales` (labels,)."""

    keys: np.ndarray
    idf: np.ndarray
    weights: np.ndarray | SparseWeights
    scales: np.ndarray

    def __post_init__(self) -> None:
        check_array("the n-grams' keys", self.keys, "uint32", None)
        check_ascending("the n-grams' keys", self.keys)
        require(self.keys[-1] < 2**NGRAM_KEY_BITS, f"keys of {NGRAM_KEY_BITS} bits")
        check_array("the n-grams' IDFs", self.idf, "float32 float16", len(self.keys))
        check_array("the n-grams' scales", self.scales, "float32", None)
        keys, labels, weights = len(self.keys), len(self.scales), self.weights
        if isinstance(weights, SparseWeights):
            require(len(weights.sizes) == keys, "a row of weights for each key")
            require(weights.labels.max(initial=0) < labels, "each label to exist")
        else:
            check_array("the n-grams' weights", weights, "float16 int8", keys, labels)


@dataclass(frozen=True, eq=False)
class VectorBlock:
    """Weights on a text's vector: its lower-case words' vectors, summed by TF-IDF.

    `idf` has one for each key of `vectors`, and `weights` is (their width, labels).
    """

    vectors: Vectors
    idf: np.ndarray
    weights: np.ndarray

    def __post_init__(self) -> None:
        table = self.vectors.table
        require(self.vectors.by_lower, "vectors by lower case")
        require(not self.vectors.is_normalized, "vectors that are used as they are")
        check_array("the words' IDFs", self.idf, "float16", len(self.vectors.keys))
        shape = table.shape[1], None
        check_array("the vectors' weights", self.weights, "float16", *shape)


@dataclass(frozen=True, eq=False)
class Ngrams:
    """A linear model over the TF-IDF of words with their pairs, and of characters.

    With `by_word`, a repeated word's count is damped and not each character n-gram's,
    and a text's length ignores the n-grams that its words share. So each word's
    n-grams can be summed once and for all.
    """

    words: NgramBlock
    chars: NgramBlock
    bias: np.ndarray
    by_word: bool
    vectors: VectorBlock | None = None

    def __post_init__(self) -> None:
        widths = [len(self.words.scales), len(self.chars.scales)]
        widths += [self.vectors.weights.shape[1]] if self.vectors else []
        for labels in widths:
            check_array("the n-grams' bias", self.bias, "float32", labels)


@dataclass(frozen=True, eq=False)
class Symbols:
    """The strings that spaCy knows by a small number, and not by their hash."""

    hashes: np.ndarray
    numbers: np.ndarray

    def __post_init__(self) -> None:
        check_array("the symbols' hashes", self.hashes, "uint64", None)
        check_array("the symbols' numbers", self.numbers, "uint32", len(self.hashes))
        require(self.hashes.all(), "no symbol with the hash 0")

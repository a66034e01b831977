# Builds the C structs from a model's parts. This is included in _backend.pyx.

from libc.stdint cimport int8_t, int32_t, uint64_t, uintptr_t
from libc.string cimport memset

from .. import parts
from ..features import NGRAM_KEY_BITS
from ..rules import patterns_of
from . import packing
from .programs import compile_pattern

METHODS = {"search": c.SEARCH, "match": c.MATCH, "finditer": c.FIND_ALL}
ACTIVATIONS = {
    "identity": c.IDENTITY, "relu": c.RELU, "tanh": c.TANH, "sigmoid": c.SIGMOID
}
POOLINGS = {None: c.KEEP_ALL, "max": c.KEEP_MAX, "mean": c.KEEP_SUM}


cdef class Packed:
    # All that the structs point at.
    cdef object arena
    # The values of four bytes that a kernel needs for any of the matrices.
    cdef size_t scratch_size
    # A subclass sets these before it packs a matrix.
    cdef const c.Kernels* kernels

    def __cinit__(self):
        self.arena = packing.Arena()

    cdef void* own(self, array) except? NULL:
        """The address of the array's values, which live as long as this object."""
        if array is None:
            return NULL
        return <void*><uintptr_t>self.arena.keep(array).ctypes.data

    cdef c.Matrix matrix(self, matrix) except *:
        packed = packing.pack_matrix(matrix, self.kernels.name.decode("ascii"))
        cdef void* weights = self.own(packed.weights)
        cdef bint is_int8 = packed.scales is not None
        needed = 2 * (packed.inputs + len(packed.bias)) + c.INT8_BLOCK
        self.scratch_size = max(self.scratch_size, needed)
        cdef c.Matrix to
        to.inputs, to.outputs = packed.inputs, len(packed.bias)
        to.floats = NULL if is_int8 else <float*>weights
        to.codes = <int8_t*>weights if is_int8 else NULL
        to.offsets = <const int32_t*>self.own(packed.offsets)
        to.scales = <const float*>self.own(packed.scales)
        to.bias = <const float*>self.own(packed.bias)
        to.gives_shorts = False
        return to


cdef set_pattern(c.Pattern* to, pattern):
    """Fill the struct, and return what it points at, for the caller to keep."""
    if pattern is None:
        return None
    to.source, to.ask_python = <void*>pattern, ask_python
    to.method = METHODS[pattern.method]
    program = compile_pattern(pattern.source)
    if program is not None:
        to.program = <const int32_t*><uintptr_t>program.code.ctypes.data
        to.entry, to.openings = program.entry, program.openings
        to.is_anchored = program.is_anchored
    return pattern, program


cdef class Matcher:
    """Matches one `rules.Pattern`, many times faster than `re` does."""

    cdef c.Pattern pattern
    cdef object kept

    def __cinit__(self, pattern):
        self.kept = set_pattern(&self.pattern, pattern)

    def first_length(self, text):
        """Give the length of the first match, or -1 if there is none."""
        cdef c.Chars chars
        cdef c.Spans found
        memset(&chars, 0, sizeof(chars))
        memset(&found, 0, sizeof(found))
        try:
            check(c.chars_append(&chars, view_text(text)))
            check(c.pattern_find(&self.pattern, chars.items, chars.size, &found))
            return <Py_ssize_t>found.items.end - found.items.start if found.size else -1
        finally:
            c.memory_free(&chars.memory)
            c.memory_free(&found.memory)


cdef class Weights(Packed):
    cdef c.Model model
    cdef c.Rules rules
    cdef c.Network network
    cdef c.Ngrams ngrams
    cdef bint has_rules
    cdef list patterns

    def __cinit__(self, rules, symbols, network, ngrams, str kernels):
        self.model.kernels = self.kernels = require_kernels(kernels)
        self.model.lower = lower
        for key, number in zip(symbols.hashes.tolist(), symbols.numbers.tolist()):
            check(c.map_set(&self.model.symbols, c.Entry(key, number, 1)))
        if rules is not None:
            self.set_rules(rules)
        if network is not None:
            self.set_network(network)
        if ngrams is not None:
            self.set_ngrams(ngrams, network and network.embedding.vectors, kernels)

    def __dealloc__(self):
        c.rules_free(&self.rules)
        c.map_free(&self.model.symbols)

    cdef void* zeros(self, size_t size) except NULL:
        return self.own(np.zeros(size + 1, np.uint8))

    cdef int set_rules(self, rules) except -1:
        patterns = patterns_of(rules)
        self.patterns = [
            set_pattern(&self.rules.prefix, patterns.get("prefix")),
            set_pattern(&self.rules.suffix, patterns.get("suffix")),
            set_pattern(&self.rules.infix, patterns.get("infix")),
            set_pattern(&self.rules.token, patterns.get("token")),
            set_pattern(&self.rules.url, patterns.get("url")),
        ]
        every_length = [n for lengths in rules.specials.values() for n in lengths]
        cdef uint32_t* own = <uint32_t*>self.own(np.array(every_length, np.uint32))
        cdef Workspace scratch = Workspace()
        cdef c.Tokenizer* tokenizer = &scratch.state.tokenizer
        cdef bint always = not rules.faster_heuristics
        for text, lengths in rules.specials.items():
            check(c.rules_add_special(&self.rules, view_text(text), own, len(lengths)))
            check(c.rules_add_phrase(&self.rules, tokenizer, view_text(text), always))
            own += len(lengths)
        self.rules.respell, self.rules.normalize = respell, normalize
        self.has_rules, self.rules.form = True, rules.form
        return 0

    cdef int set_network(self, network) except -1:
        cdef c.Network* to = &self.network
        self.set_embedding(&to.embedding, network.embedding)
        to.layer_count, to.head_count = len(network.layers), len(network.head)
        cdef c.Layer* layers = <c.Layer*>self.zeros(to.layer_count * sizeof(c.Layer))
        for i, layer in enumerate(network.layers):
            if isinstance(layer, parts.LSTM):
                self.set_lstm(&layers[i], layer)
            else:
                self.set_convolution(&layers[i], layer)
            layers[i].width = layer.width
        cdef c.Dense* head = <c.Dense*>self.zeros(to.head_count * sizeof(c.Dense))
        for i, dense in enumerate(network.head):
            head[i] = c.Dense(self.matrix(dense.matrix), ACTIVATIONS[dense.activation])
        to.layers, to.head, to.pooling = layers, head, POOLINGS[network.pooling]
        to.state_width, to.output_width = network.state_width, network.output_width
        to.scratch_size = self.scratch_size
        self.model.network = to
        return 0

    cdef int set_embedding(self, c.Embedding* to, embedding) except -1:
        to.width, to.table = embedding.width, self.own_table(embedding.table)
        to.bias = <const float*>self.own(embedding.bias)
        to.bag_weights = <const float*>self.own(embedding.bag_weights)
        sizes = np.array(embedding.ngram_sizes, np.uint32)
        to.ngram_sizes, to.ngram_size_count = <uint32_t*>self.own(sizes), len(sizes)
        vectors = embedding.vectors
        to.has_pairs, to.has_vectors = embedding.has_pairs, vectors is not None
        if vectors is not None:
            to.vectors = self.vectors(vectors)
        return 0

    cdef c.Vectors vectors(self, vectors) except *:
        return c.Vectors(
            self.index(vectors.keys, 64),
            <const uint64_t*>self.own(packing.end_with_largest(vectors.keys)),
            <const uint32_t*>self.own(packing.end_with_largest(vectors.rows)),
            self.own_table(vectors.table),
            vectors.scale,
            vectors.is_normalized,
            vectors.by_lower,
        )

    cdef int set_lstm(self, c.Layer* to, layer) except -1:
        first, recurrent = packing.pad_gates(layer)
        to.input, to.direction_count = self.matrix(first), len(recurrent)
        to.input.gives_shorts = first.scales is not None
        source = target = 0
        for i, matrix in enumerate(recurrent):
            to.directions[i] = c.Direction(self.matrix(matrix), source, target, i == 1)
            source, target = matrix.outputs, matrix.inputs
        return 0

    cdef int set_convolution(self, c.Layer* to, layer) except -1:
        banks = np.array(layer.banks(), np.uint32)
        to.input, to.is_residual = self.matrix(layer.input), layer.is_residual
        to.convolution = c.Convolution(
            <const c.Bank*>self.own(banks),
            len(banks),
            <const float*>self.own(layer.bias),
            ACTIVATIONS[layer.activation],
        )
        return 0

    cdef c.Table table(self, array, void* start) except *:
        """`array` has the shape and the strides of the values at `start`."""
        cdef c.Table to
        to.rows, to.width = array.shape
        to.stride = max(array.strides[0] // array.itemsize, to.width)
        to.floats = NULL if array.dtype == np.int8 else <float*>start
        to.codes = <int8_t*>start if array.dtype == np.int8 else NULL
        return to

    cdef c.Table own_table(self, array) except *:
        array = np.ascontiguousarray(array)
        return self.table(array, self.own(array))

    cdef c.Index index(self, keys, key_bits) except *:
        starts, shift = packing.index_keys(keys, key_bits)
        return c.Index(<const uint32_t*>self.own(starts), shift)

    cdef int set_ngrams(self, ngrams, embedded, kernels) except -1:
        """`embedded` is the network's vectors, if it has any."""
        cdef c.Ngrams* to = &self.ngrams
        self.set_block(&to.words, ngrams.words, kernels)
        self.set_block(&to.chars, ngrams.chars, kernels)
        to.bias, to.labels = <const float*>self.own(ngrams.bias), len(ngrams.bias)
        to.by_word, to.has_vectors = ngrams.by_word, ngrams.vectors is not None
        if to.has_vectors:
            self.set_vector_block(&to.vectors, ngrams.vectors, embedded)
        self.model.ngrams = to
        return 0

    cdef int set_block(self, c.NgramBlock* to, block, kernels) except -1:
        records, width, starts, sparse = packing.pack_ngrams(block, kernels)
        cdef char* start = <char*>self.own(records)
        to.index = self.index(block.keys, NGRAM_KEY_BITS)
        to.records, to.record_size = start, records.itemsize
        to.scales = <const float*>self.own(block.scales)
        to.starts = <const uint32_t*>self.own(starts)
        to.sparse = <const c.SparseWeight*>self.own(sparse)
        if sparse is None:
            start += <size_t>records.dtype.fields["weights"][1]
            to.weights = self.table(records["weights"], start)
        else:
            to.weights.rows, to.weights.width = len(records), width
        return 0

    cdef int set_vector_block(self, c.VectorBlock* to, block, embedded) except -1:
        vectors = block.vectors
        # Arrays that the network has too are kept once, and so are read from the cache.
        if embedded and embedded.keys is vectors.keys and embedded.rows is vectors.rows:
            to.vectors = self.network.embedding.vectors
            if embedded.table is not vectors.table:
                to.vectors.table = self.own_table(vectors.table)
        else:
            to.vectors = self.vectors(vectors)
        to.idf = <const float*>self.own(block.idf.astype(np.float32))
        weights = block.weights.T.astype(np.float32)
        zeros = np.zeros(len(weights), np.float32)
        to.weights = self.matrix(parts.Matrix(weights, None, zeros))
        to.scales = <const float*>self.own(np.full_like(zeros, vectors.scale))
        return 0

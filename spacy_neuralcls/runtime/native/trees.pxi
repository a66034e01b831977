# Hands the arrays of runtime/trees to the C code. This is included in _backend.pyx.

from libc.stdint cimport int64_t

TREE_POOLINGS = {"root": c.KEEP_ALL, "max": c.KEEP_MAX, "mean": c.KEEP_SUM}


cdef class TreeCell(Packed):
    """`treelstm.ReferenceCell` has the same methods."""

    cdef c.Cell cell

    def __cinit__(self, matrix, pooling, str kernels):
        cdef size_t width = matrix.inputs // 2
        self.kernels = require_kernels(kernels)
        self.cell = c.Cell(
            self.kernels,
            self.matrix(matrix),
            width,
            matrix.outputs == 5 * width,
            TREE_POOLINGS[pooling],
        )

    def run(
        self,
        const float[:, ::1] products,
        const int64_t[::1] leaves,
        const int64_t[::1] inner,
    ):
        cdef size_t count = len(inner)
        h, cells, pooled = np.empty((3, len(leaves) + count, self.cell.width), "f")
        gates = np.empty((c.JOINED_NODES, self.cell.matrix.outputs), "f")
        scratch = np.empty((1, self.scratch_size), "f")
        cdef c.TreeStates states = c.TreeStates(
            address(h),
            address(cells),
            address(pooled),
            address(gates),
            address(scratch),
        )
        cdef c.Forest forest = c.Forest(len(leaves) - count, count, &leaves[0], NULL)
        if count:
            forest.inner = &inner[0]
        with nogil:
            c.run_treelstm(&self.cell, &forest, &products[0, 0], states)
        return pooled


cdef class Product(Packed):
    """`reference_layers.multiply` for one matrix. The outputs come with padding."""

    cdef c.Matrix weights

    def __cinit__(self, matrix, str kernels):
        self.kernels = require_kernels(kernels)
        self.weights = self.matrix(matrix)

    def __call__(self, const float[:, ::1] x):
        cdef size_t count = x.shape[0], width = x.shape[1]
        if not count or width != self.weights.inputs:
            raise ValueError("Expected rows as wide as the matrix.")
        y = np.empty((count, self.weights.outputs), "f")
        scratch = np.empty((1, self.scratch_size), "f")
        cdef float* to = address(y)
        cdef float* room = address(scratch)
        with nogil:
            self.kernels.multiply(&self.weights, &x[0, 0], width, count, to, room)
        return y


def find_depths(int64_t size, phrases):
    """`None` unless the phrases are nested, and within the text."""
    # The last pair is skipped, and gives even no phrases an address.
    cdef int64_t[:, ::1] pairs = np.array([*phrases, (0, 0)], np.int64)
    if size < 1 or pairs.shape[1] != 2:
        return None
    cdef int64_t[::1] stack = np.empty(4 * size + 4, np.int64)
    depths = np.zeros(2 * size, np.int64)
    cdef int64_t[::1] view = depths
    is_tree = c.find_depths(
        size, <c.Bounds*>&pairs[0, 0], len(pairs), &stack[0], &view[0]
    )
    return depths[:-1] if is_tree else None


def score_spans(
    const float[:, :, ::1] edges,
    const float[:, ::1] sizes,
    const float[::1] weights,
    const int64_t[::1] lengths,
    float[::1] scores,
    str kernels,
):
    cdef const c.Kernels* chosen = require_kernels(kernels)
    cdef Py_ssize_t i, edge = 0, span = 0
    with nogil:
        for i in range(lengths.shape[0]):
            c.score_spans(
                chosen,
                &edges[edge, 0, 0],
                &sizes[0, 0],
                sizes.shape[0],
                &weights[0],
                weights.shape[0],
                lengths[i],
                &scores[span],
            )
            edge += lengths[i] + 1
            span += lengths[i] * (lengths[i] + 1) // 2


def best_trees(const float[::1] scores, const int64_t[::1] lengths):
    cdef float[::1] totals = np.empty(2 * (np.max(lengths) + 1) ** 2, np.float32)
    cdef uint8_t[::1] is_chosen = np.zeros(len(scores), np.uint8)
    cdef Py_ssize_t i, span = 0
    with nogil:
        for i in range(lengths.shape[0]):
            c.mark_best_tree(&scores[span], lengths[i], &totals[0], &is_chosen[span])
            span += lengths[i] * (lengths[i] + 1) // 2
    return np.flatnonzero(is_chosen)

/* The TreeLSTM from the leaves up, many nodes at a time. */
#include <string.h>

#include "trees.h"

static void pool_node(const Cell *cell, TreeStates states, size_t node, size_t child) {
    size_t width = cell->width;
    const float *children[] = {states.pooled + child * width,
                               states.pooled + (child + 1) * width};
    Sink sink = {states.pooled + node * width, width, cell->pooling};
    memcpy(sink.rows, states.h + node * width, width * sizeof(float));
    if (cell->pooling != KEEP_ALL)
        cell->kernels->keep(children, 2, sink);
}

void run_treelstm(const Cell *cell, const Forest *forest, const float *leaf_products,
                  TreeStates states) {
    const Kernels *kernels = cell->kernels;
    size_t width = cell->width, roots = forest->roots;
    for (size_t i = 0; i < roots + forest->inner_count; i++) {
        size_t at = (size_t)forest->leaves[i] * width;
        kernels->start_leaf(leaf_products + 2 * i * width, width, states.h + at,
                            states.c + at);
        memcpy(states.pooled + at, states.h + at, width * sizeof(float));
    }
    for (size_t end = forest->inner_count, first; end; end = first) {
        /* No node of a block may be the child of another. */
        size_t last_place = (size_t)forest->inner[end - 1];
        first = end - 1;
        while (first && end - first < JOINED_NODES &&
               roots + 2 * (first - 1) > last_place)
            first--;
        kernels->multiply(&cell->matrix, states.h + (roots + 2 * first) * width,
                          2 * width, end - first, states.gates, states.scratch);
        for (size_t k = first; k < end; k++) {
            size_t node = (size_t)forest->inner[k], child = roots + 2 * k;
            kernels->join(states.gates + (k - first) * cell->matrix.outputs,
                          states.c + child * width, width, cell->has_input_gate,
                          states.h + node * width, states.c + node * width);
            pool_node(cell, states, node, child);
        }
    }
}

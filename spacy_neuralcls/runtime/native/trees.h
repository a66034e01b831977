/* Binary trees and charts. These allocate nothing. runtime/trees describes each array,
 * and has checked every shape and index. */
#ifndef NCLS_TREES_H
#define NCLS_TREES_H

#include "kernels.h"

/* treelstm.c. It multiplies at most so many nodes at once. */
enum { JOINED_NODES = 48 };

typedef struct {
    const Kernels *kernels;
    Matrix matrix;
    size_t width;
    bool has_input_gate;
    /* With KEEP_ALL, a node's vector is its own state. */
    Keeping pooling;
} Cell;

/* The nodes of several trees, level by level. `leaves` and `inner` are their places.
 * The children of inner node k are at `roots + 2 * k` and the next place. */
typedef struct {
    size_t roots, inner_count;
    const int64_t *leaves, *inner;
} Forest;

/* `h`, `c` and `pooled` have a row for each node, and `gates` JOINED_NODES of the
 * matrix's outputs. */
typedef struct {
    float *h, *c, *pooled, *gates;
    void *scratch;
} TreeStates;

void run_treelstm(const Cell *cell, const Forest *forest, const float *leaf_products,
                  TreeStates states);

typedef struct {
    int64_t start, end;
} Bounds;

/* binarize.c. It sorts `phrases`, and adds to the `2 * size` zeros in `depths`.
 * `stack` has room for `4 * size + 4`. It returns false if phrases cross. */
bool find_depths(int64_t size, Bounds *phrases, size_t count, int64_t *stack,
                 int64_t *depths);

/* chart.c. Each takes one sentence. `edges` has two rows for each of its edges. */
void score_spans(const Kernels *kernels, const float *edges, const float *sizes,
                 size_t size_count, const float *weights, size_t width, size_t length,
                 float *scores);
/* `totals` has room for `2 * (length + 1) * (length + 1)`. */
void mark_best_tree(const float *scores, size_t length, float *totals,
                    uint8_t *is_chosen);

#endif

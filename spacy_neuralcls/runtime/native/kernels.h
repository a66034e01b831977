/* The arithmetic, once for each instruction set. It allocates nothing, needs no
 * Python, and trusts its caller with every bound. packing.py lays out the weights.
 *
 * With int8 weights, every set gives the same bits as reference.py up to the last
 * rounding to integers. That needs floating-point contraction to be off. */
#ifndef NCLS_KERNELS_H
#define NCLS_KERNELS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "compiler.h"

enum { FLOAT_PANEL = 16, INT8_PANEL = 64, INT8_BLOCK = 64 };
/* An input x in [-1, 1] is the byte INPUT_ZERO + INPUT_STEPS * x. */
enum { INPUT_STEPS = 63, INPUT_ZERO = 64 };

/* Exactly one of `floats` and `codes` is set. `outputs` includes the padding. */
typedef struct {
    size_t inputs, outputs;
    /* (outputs / FLOAT_PANEL, inputs, FLOAT_PANEL) */
    const float *floats;
    /* (outputs / INT8_PANEL, padded inputs / 4, INT8_PANEL, 4). For the portable
     * kernels, they are int16: (outputs / INT8_PANEL, padded inputs, INT8_PANEL). */
    const int8_t *codes;
    /* For each output: what undoes INPUT_ZERO, and the value of one step. */
    const int32_t *offsets;
    const float *scales, *bias;
    /* For an int8 LSTM's input: the outputs are rounded to 16-bit integers. */
    bool gives_shorts;
} Matrix;

/* The inputs of int8 weights come in whole blocks. */
static inline size_t padded_inputs(const Matrix *matrix) {
    return (matrix->inputs + INT8_BLOCK - 1) / INT8_BLOCK * INT8_BLOCK;
}

/* The start of the panel that holds an output's int8 weights. */
static inline const int8_t *panel_codes(const Matrix *matrix, size_t output) {
    return matrix->codes + (output - output % INT8_PANEL) * padded_inputs(matrix);
}

/* From one row of outputs to the next, in floats. */
static inline size_t output_stride(const Matrix *matrix) {
    return matrix->gives_shorts ? matrix->outputs / 2 : matrix->outputs;
}

/* The lines between reference_lstm.py's TANH_KNOTS: where each starts, and its rise. */
#define TANH_STARTS \
    0, 63, 119, 164, 196, 218, 232, 241, 247, 250, 253, 254, 255, 255, 255, 255
#define TANH_RISES 63, 56, 45, 32, 22, 14, 9, 6, 3, 3, 1, 1, 0, 0, 0, 0
enum { TANH_END = 4095 };

/* Rows of `width` values, `stride` apart. Exactly one of `floats` and `codes` is set.
 */
typedef struct {
    size_t rows, width, stride;
    const float *floats;
    const int8_t *codes;
} Table;

typedef enum { IDENTITY, RELU, TANH, SIGMOID } Activation;
typedef enum { KEEP_ALL, KEEP_MAX, KEEP_SUM } Keeping;

/* Where tokens' states go: each to a row of `width`, or all into the one row. */
typedef struct {
    float *rows;
    size_t width;
    Keeping keeping;
} Sink;

/* `count` filters that cover `size` tokens. Their products lie from `source` on in a
 * token's, position by position, and their sums go to `target` in a state. */
typedef struct {
    uint32_t size, count, source, target;
} Bank;

typedef struct {
    const Bank *banks;
    size_t bank_count;
    const float *bias;
    Activation activation;
} Convolution;

/* One direction of an LSTM. Its gates are a quarter of `recurrent.outputs` apart,
 * from `source` on in a token's products. Its state goes to `target`. */
typedef struct {
    Matrix recurrent;
    size_t source, target;
    bool is_backward;
} Direction;

/* `scratch` has room for twice the matrix's inputs and outputs together plus
 * INT8_BLOCK, or for a convolution's state, in values of four bytes. */
typedef struct {
    const char *name;
    /* y = x W + b, for `count` rows of x that are `stride` apart. */
    void (*multiply)(const Matrix *matrix, const float *x, size_t stride, size_t count,
                     float *y, void *scratch);
    /* Adds `factor` times a sum of rows to x. `weights` has one for each, or is NULL.
     */
    void (*add_rows)(const Table *table, const uint32_t *rows, const float *weights,
                     size_t count, float factor, float *x);
    void (*activate)(Activation activation, float *x, size_t count);
    void (*keep)(const float *const *states, size_t length, Sink sink);
    /* `residual` is NULL, or has a row to add for each token. */
    void (*convolve)(const Convolution *layer, const float *const *products,
                     const float *residual, size_t length, Sink sink, void *scratch);
    void (*recur)(const Direction *direction, const float *const *products,
                  size_t length, Sink sink, void *scratch);
    /* In these three, `width` is a multiple of FLOAT_PANEL. A leaf's products are its
     * cell and its output gate. `children` has the left cell and then the right. */
    void (*start_leaf)(const float *products, size_t width, float *h, float *c);
    void (*join)(const float *gates, const float *children, size_t width,
                 bool has_input_gate, float *h, float *c);
    /* relu(start + end + size) . weights */
    float (*score_span)(const float *start, const float *end, const float *size,
                        const float *weights, size_t width);
} Kernels;

extern const Kernels PORTABLE_KERNELS, AVX2_KERNELS, AVX512_KERNELS, NEON_KERNELS,
    NEON_DOT_KERNELS;

/* Lists the sets that this processor can run, fastest first, and returns how many. */
enum { MAX_KERNEL_SETS = 3 };
size_t find_kernels(const Kernels *found[MAX_KERNEL_SETS]);

#endif

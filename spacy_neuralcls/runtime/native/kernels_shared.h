/* The kernels' bodies. Each instruction set includes this after it has defined:
 *
 *   NAME, KERNELS, and TARGET, the attribute of its functions
 *   Floats, a vector of LANES floats
 *   load, load_codes, load_sums, store, splat, multiply_add, lower_of, higher_of
 *   plus, times and over, since MSVC has no operators for vectors
 *   Shorts, a vector of SHORT_LANES 16-bit integers
 *   load_shorts, store_shorts, store_bytes, splat_short, higher_short, with_sign
 *   add_shorts, which saturates, and shift_right, which takes them as unsigned
 *   multiply_shorts, the rounded product over 2^15
 *   tanh_magnitude, from steps of 2^-10 to unsigned steps of 2^-16
 *   store_rounded(to, low, high), which rounds two Floats to 16 bits, and saturates
 *   multiply_codes(matrix, first, count, bytes, sums), the exact product with int8
 *     weights, for whole panels of outputs
 *
 * lower_of and higher_of return their second argument if it is NaN. */
#include <string.h>

enum { PANEL_VECTORS = FLOAT_PANEL / LANES, TILE_ROWS = 6, TILE_PANELS = 4 };
enum { FILTER_BLOCK = 64 };
/* The bytes of so many rows of inputs fit in the scratch that kernels.h asks for. */
enum { INT8_ROWS = 8 };
/* So many int8 weights stay in the nearest cache for all of those rows. */
enum { CACHED_CODES = 16384 };

/* Lambert's continued fraction for x / 2, and then the double angle. */
TARGET static ALWAYS_INLINE Floats tanh_of(Floats x) {
    x = higher_of(splat(-4.97f), lower_of(splat(4.97f), times(x, splat(0.5f))));
    Floats square = times(x, x);
    Floats p = plus(square, splat(378));
    p = plus(times(p, square), splat(17325));
    p = times(plus(times(p, square), splat(135135)), x);
    Floats q = plus(times(square, splat(28)), splat(3150));
    q = plus(times(q, square), splat(62370));
    q = plus(times(q, square), splat(135135));
    return over(times(times(splat(2), p), q), plus(times(p, p), times(q, q)));
}

TARGET static ALWAYS_INLINE Floats sigmoid_of(Floats x) {
    Floats half = splat(0.5f);
    return plus(times(tanh_of(times(x, half)), half), half);
}

TARGET static void activate(Activation activation, float *x, size_t count) {
    if (activation == RELU)
        for (size_t i = 0; i < count; i++)
            x[i] = x[i] < 0 ? 0 : x[i];
    if (activation != TANH && activation != SIGMOID)
        return;
    for (size_t i = 0; i < count; i += LANES) {
        float part[LANES] = {0};
        size_t bytes = (count - i < LANES ? count - i : LANES) * sizeof(float);
        memcpy(part, x + i, bytes);
        Floats value = load(part);
        store(part, activation == TANH ? tanh_of(value) : sigmoid_of(value));
        memcpy(x + i, part, bytes);
    }
}

/* `rows` and `panels` are constants, so that the sums stay in registers. Their
 * product is at most TILE_ROWS. */
TARGET static ALWAYS_INLINE void multiply_tile(const Matrix *m, size_t output,
                                               const float *x, size_t stride, float *y,
                                               int rows, int panels) {
    Floats sums[TILE_ROWS * PANEL_VECTORS];
    const float *weights = m->floats + output * m->inputs;
    int vectors = panels * PANEL_VECTORS;
    for (int row = 0; row < rows; row++)
        for (int v = 0; v < vectors; v++)
            sums[row * vectors + v] = load(m->bias + output + v * LANES);
    for (size_t input = 0; input < m->inputs; input++)
        for (int row = 0; row < rows; row++)
            for (int v = 0; v < vectors; v++) {
                size_t line = (size_t)(v / PANEL_VECTORS) * m->inputs + input;
                Floats w =
                    load(weights + line * FLOAT_PANEL + v % PANEL_VECTORS * LANES);
                sums[row * vectors + v] = multiply_add(splat(x[row * stride + input]),
                                                       w, sums[row * vectors + v]);
            }
    for (int row = 0; row < rows; row++)
        for (int v = 0; v < vectors; v++)
            store(y + row * m->outputs + output + v * LANES, sums[row * vectors + v]);
}

TARGET static void multiply_floats(const Matrix *m, const float *x, size_t stride,
                                   size_t count, float *y) {
    size_t tiled = count - count % TILE_ROWS;
    for (size_t output = 0; output < m->outputs; output += FLOAT_PANEL)
        for (size_t row = 0; row < tiled; row += TILE_ROWS)
            multiply_tile(m, output, x + row * stride, stride, y + row * m->outputs,
                          TILE_ROWS, 1);
    size_t wide = TILE_PANELS * FLOAT_PANEL, output = 0;
    for (; output + wide <= m->outputs; output += wide)
        for (size_t row = tiled; row < count; row++)
            multiply_tile(m, output, x + row * stride, 0, y + row * m->outputs, 1,
                          TILE_PANELS);
    for (; output < m->outputs; output += FLOAT_PANEL)
        for (size_t row = tiled; row < count; row++)
            multiply_tile(m, output, x + row * stride, 0, y + row * m->outputs, 1, 1);
}

/* The limits change no finite input. They keep a NaN from becoming an integer. */
TARGET static ALWAYS_INLINE void to_bytes(const float *restrict x, size_t count,
                                          float factor, uint8_t *restrict bytes) {
    for (size_t i = 0; i < count; i++) {
        float value = x[i] * factor + (INPUT_ZERO + 0.5f);
        value = value > 0 ? value : 0;
        value = value < 127 ? value : 127;
        bytes[i] = (uint8_t)(int32_t)value;
    }
}

/* Magnitudes have the order of their bits, and integers vectorise. */
TARGET static ALWAYS_INLINE float largest_magnitude(const float *x, size_t count) {
    int32_t largest = 0;
    for (size_t i = 0; i < count; i++) {
        int32_t bits;
        memcpy(&bits, x + i, sizeof bits);
        bits &= INT32_MAX;
        largest = bits > largest ? bits : largest;
    }
    float magnitude;
    memcpy(&magnitude, &largest, sizeof magnitude);
    return magnitude < 1e-20f ? 1e-20f : magnitude;
}

/* `count` of one row's outputs from `first` on, with int8 weights. */
TARGET static ALWAYS_INLINE void multiply_panels(const Matrix *m, size_t first,
                                                 size_t count, const uint8_t *bytes,
                                                 float peak, float *y, int32_t *sums) {
    multiply_codes(m, first, count, bytes, sums);
    const float *scales = m->scales + first, *bias = m->bias + first;
#define OUTPUT(at)                                                               \
    plus(times(times(load_sums(sums + (at)), load(scales + (at))), splat(peak)), \
         load(bias + (at)))
    if (m->gives_shorts)
        for (size_t i = 0; i < count; i += 2 * LANES)
            store_rounded((int16_t *)y + first + i, OUTPUT(i), OUTPUT(i + LANES));
    else
        for (size_t i = 0; i < count; i += LANES)
            store(y + first + i, OUTPUT(i));
#undef OUTPUT
}

TARGET static void multiply(const Matrix *m, const float *x, size_t stride,
                            size_t count, float *y, void *scratch) {
    if (m->floats) {
        multiply_floats(m, x, stride, count, y);
        return;
    }
    int32_t *sums = scratch;
    uint8_t *bytes = (uint8_t *)(sums + m->outputs);
    size_t room = m->inputs + INT8_BLOCK;
    size_t panels = CACHED_CODES / INT8_PANEL / padded_inputs(m);
    size_t width = (panels ? panels : 1) * INT8_PANEL;
    memset(bytes, INPUT_ZERO, INT8_ROWS * room);
    for (size_t done = 0; done < count; done += INT8_ROWS) {
        size_t rows = count - done < INT8_ROWS ? count - done : INT8_ROWS;
        float peaks[INT8_ROWS];
        for (size_t i = 0; i < rows; i++) {
            const float *row = x + (done + i) * stride;
            peaks[i] = largest_magnitude(row, m->inputs);
            to_bytes(row, m->inputs, INPUT_STEPS / peaks[i], bytes + i * room);
        }
        for (size_t first = 0; first < m->outputs; first += width)
            for (size_t i = 0; i < rows; i++)
                multiply_panels(m, first,
                                m->outputs - first < width ? m->outputs - first : width,
                                bytes + i * room, peaks[i],
                                y + (done + i) * output_stride(m), sums);
    }
}

TARGET static ALWAYS_INLINE void add_columns(const Table *table, const uint32_t *rows,
                                             const float *weights, size_t count,
                                             float factor, float *x, size_t column,
                                             int vectors) {
    Floats sums[64 / LANES];
    for (int v = 0; v < vectors; v++)
        sums[v] = splat(0);
    for (size_t i = 0; i < count; i++) {
        size_t first = rows[i] * table->stride + column;
        Floats weight = splat(weights ? weights[i] : 1);
        for (int v = 0; v < vectors; v++) {
            Floats values = table->codes ? load_codes(table->codes + first + v * LANES)
                                         : load(table->floats + first + v * LANES);
            sums[v] = multiply_add(weight, values, sums[v]);
        }
    }
    for (int v = 0; v < vectors; v++) {
        float *to = x + column + v * LANES;
        store(to, plus(load(to), times(splat(factor), sums[v])));
    }
}

TARGET static void add_rows(const Table *table, const uint32_t *rows,
                            const float *weights, size_t count, float factor,
                            float *x) {
    enum { NARROW = LANES > 8 ? LANES : 8 };
    size_t column = 0;
    for (; column + 64 <= table->width; column += 64)
        add_columns(table, rows, weights, count, factor, x, column, 64 / LANES);
    for (; column + 16 <= table->width; column += 16)
        add_columns(table, rows, weights, count, factor, x, column, 16 / LANES);
    for (; column + NARROW <= table->width; column += NARROW)
        add_columns(table, rows, weights, count, factor, x, column, NARROW / LANES);
    for (; column < table->width; column++) {
        float sum = 0;
        for (size_t i = 0; i < count; i++) {
            size_t at = rows[i] * table->stride + column;
            sum += (weights ? weights[i] : 1) *
                   (table->codes ? table->codes[at] : table->floats[at]);
        }
        x[column] += factor * sum;
    }
}

TARGET static ALWAYS_INLINE void add(float *restrict to, const float *restrict x,
                                     size_t count) {
    for (size_t i = 0; i < count; i++)
        to[i] += x[i];
}

TARGET static ALWAYS_INLINE void keep_state(Sink sink, size_t token, size_t target,
                                            const float *restrict state, size_t count) {
    float *restrict kept = sink.rows + target;
    if (sink.keeping == KEEP_ALL)
        memcpy(kept + token * sink.width, state, count * sizeof(float));
    else if (sink.keeping == KEEP_SUM)
        add(kept, state, count);
    else
        for (size_t i = 0; i < count; i++)
            kept[i] = kept[i] > state[i] ? kept[i] : state[i];
}

TARGET static void keep(const float *const *states, size_t length, Sink sink) {
    for (size_t token = 0; token < length; token++)
        keep_state(sink, token, 0, states[token], sink.width);
}

/* Sums some of a bank's filters, from `column` on, over the window around `token`. */
TARGET static ALWAYS_INLINE void sum_window(const Bank *bank, const float *bias,
                                            const float *const *products, size_t token,
                                            size_t length, size_t column,
                                            float *state) {
    enum { VECTORS = FILTER_BLOCK / LANES };
    Floats sums[VECTORS];
    for (int v = 0; v < VECTORS; v++)
        sums[v] = load(bias + bank->target + column + v * LANES);
    for (size_t position = 0; position < bank->size; position++) {
        /* Left of the text, this wraps around to beyond its end. */
        size_t other = token + position - (bank->size - 1) / 2;
        if (other >= length)
            continue;
        const float *own = products[other] + bank->source + position * bank->count;
        for (int v = 0; v < VECTORS; v++)
            sums[v] = plus(sums[v], load(own + column + v * LANES));
    }
    for (int v = 0; v < VECTORS; v++)
        store(state + bank->target + column + v * LANES, sums[v]);
}

/* The same for all of a bank that is narrower than a block. */
TARGET static void sum_narrow_window(const Bank *bank, const float *bias,
                                     const float *const *products, size_t token,
                                     size_t length, float *state) {
    memcpy(state + bank->target, bias + bank->target, bank->count * sizeof(float));
    for (size_t position = 0; position < bank->size; position++) {
        size_t other = token + position - (bank->size - 1) / 2;
        if (other < length)
            add(state + bank->target,
                products[other] + bank->source + position * bank->count, bank->count);
    }
}

TARGET static void convolve(const Convolution *layer, const float *const *products,
                            const float *residual, size_t length, Sink sink,
                            void *scratch) {
    enum { AHEAD = 4 };
    float *state = scratch;
    const Bank *last_bank = &layer->banks[layer->bank_count - 1];
    size_t row_width = last_bank->source + last_bank->size * last_bank->count;
    /* No activation changes which value is the highest, so it can wait for that. */
    bool activates_last = sink.keeping == KEEP_MAX && !residual;
    for (size_t token = 0; token < length; token++) {
        for (size_t i = 0; token + AHEAD < length && i < row_width; i += 16)
            PREFETCH(products[token + AHEAD] + i);
        for (const Bank *bank = layer->banks; bank < layer->banks + layer->bank_count;
             bank++) {
            if (bank->count < FILTER_BLOCK) {
                sum_narrow_window(bank, layer->bias, products, token, length, state);
                continue;
            }
            /* The last block may overlap the one before. */
            for (size_t column = 0, last = bank->count - FILTER_BLOCK;
                 column < bank->count; column += FILTER_BLOCK)
                sum_window(bank, layer->bias, products, token, length,
                           column < last ? column : last, state);
        }
        if (!activates_last)
            activate(layer->activation, state, sink.width);
        if (residual)
            add(state, residual + token * sink.width, sink.width);
        keep_state(sink, token, 0, state, sink.width);
    }
    if (activates_last)
        activate(layer->activation, sink.rows, sink.width);
}

#include "kernels_lstm.h"
#include "kernels_trees.h"

const Kernels KERNELS = {NAME,     multiply, add_rows,   activate, keep,
                         convolve, recur,    start_leaf, join,     score_span};

/* The kernels' bodies. Each instruction set includes this after it has defined:
 *
 *   NAME, and TARGET, the attribute of its functions
 *   Floats, a vector of LANES floats that has the arithmetic operators
 *   load, load_codes, load_sums, store, splat, multiply_add, lower_of, higher_of
 *   multiply_codes(matrix, bytes, sums), the exact product with int8 weights
 *
 * lower_of and higher_of return their second argument if either is NaN. */
#include <string.h>

enum { PANEL_VECTORS = FLOAT_PANEL / LANES, TILE_ROWS = 6, TILE_PANELS = 4 };

/* Lambert's continued fraction to the fifth power: within 0.002. */
TARGET static ALWAYS_INLINE Floats rough_tanh(Floats x) {
    x = higher_of(splat(-3.6f), lower_of(splat(3.6f), x));
    Floats square = x * x;
    Floats above = ((square + splat(105)) * square + splat(945)) * x;
    return above / ((square * splat(15) + splat(420)) * square + splat(945));
}

/* The fraction to the seventh power for x / 2, and then the double angle. */
TARGET static ALWAYS_INLINE Floats precise_tanh(Floats x) {
    x = higher_of(splat(-4.97f), lower_of(splat(4.97f), x * splat(0.5f)));
    Floats square = x * x;
    Floats p = (((square + splat(378)) * square + splat(17325)) * square + splat(135135)) * x;
    Floats q = ((square * splat(28) + splat(3150)) * square + splat(62370)) * square +
               splat(135135);
    return splat(2) * p * q / (p * p + q * q);
}

TARGET static ALWAYS_INLINE Floats any_tanh(Floats x, bool is_rough) {
    return is_rough ? rough_tanh(x) : precise_tanh(x);
}

TARGET static ALWAYS_INLINE Floats any_sigmoid(Floats x, bool is_rough) {
    return any_tanh(x * splat(0.5f), is_rough) * splat(0.5f) + splat(0.5f);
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
        store(part, activation == TANH ? precise_tanh(value) : any_sigmoid(value, false));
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
                Floats w = load(weights + line * FLOAT_PANEL + v % PANEL_VECTORS * LANES);
                sums[row * vectors + v] = multiply_add(splat(x[row * stride + input]), w, sums[row * vectors + v]);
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

TARGET static void multiply(const Matrix *m, const float *x, size_t stride, size_t count,
                            float *y, void *scratch) {
    if (m->floats) {
        multiply_floats(m, x, stride, count, y);
        return;
    }
    int32_t *sums = scratch;
    uint8_t *bytes = (uint8_t *)(sums + m->outputs);
    memset(bytes, 0, m->inputs + INT8_BLOCK);
    for (size_t row = 0; row < count; row++, x += stride, y += m->outputs) {
        float peak = largest_magnitude(x, m->inputs);
        to_bytes(x, m->inputs, INPUT_STEPS / peak, bytes);
        multiply_codes(m, bytes, sums);
        const float *scales = m->scales, *bias = m->bias;
        for (size_t i = 0, outputs = m->outputs; i < outputs; i += LANES)
            store(y + i, load_sums(sums + i) * load(scales + i) * splat(peak) + load(bias + i));
    }
}

TARGET static ALWAYS_INLINE void sum_columns(const Table *table, const uint32_t *rows,
                                             const float *weights, size_t count,
                                             size_t column, float *sum, int vectors) {
    Floats sums[64 / LANES];
    for (int v = 0; v < vectors; v++)
        sums[v] = splat(0);
    for (size_t i = 0; i < count; i++) {
        size_t first = rows[i] * table->width + column;
        Floats weight = splat(weights ? weights[i] : 1);
        for (int v = 0; v < vectors; v++) {
            Floats values = table->codes ? load_codes(table->codes + first + v * LANES)
                                         : load(table->floats + first + v * LANES);
            sums[v] = multiply_add(weight, values, sums[v]);
        }
    }
    for (int v = 0; v < vectors; v++)
        store(sum + column + v * LANES, sums[v]);
}

TARGET static void sum_rows(const Table *table, const uint32_t *rows, const float *weights,
                            size_t count, float *sum) {
    enum { NARROW = LANES > 8 ? LANES : 8 };
    size_t column = 0;
    for (; column + 64 <= table->width; column += 64)
        sum_columns(table, rows, weights, count, column, sum, 64 / LANES);
    for (; column + 16 <= table->width; column += 16)
        sum_columns(table, rows, weights, count, column, sum, 16 / LANES);
    for (; column + NARROW <= table->width; column += NARROW)
        sum_columns(table, rows, weights, count, column, sum, NARROW / LANES);
    if (column == table->width)
        return;
    float rest[NARROW] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t first = rows[i] * table->width + column;
        for (size_t j = 0; j < table->width - column; j++)
            rest[j] += (weights ? weights[i] : 1) *
                       (table->codes ? table->codes[first + j] : table->floats[first + j]);
    }
    memcpy(sum + column, rest, (table->width - column) * sizeof(float));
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

TARGET static void convolve(const Convolution *layer, const float *const *products,
                            const float *residual, size_t length, Sink sink,
                            void *scratch) {
    float *state = scratch;
    for (size_t token = 0; token < length; token++) {
        memcpy(state, layer->bias, sink.width * sizeof(float));
        for (const Tap *tap = layer->taps; tap < layer->taps + layer->tap_count; tap++) {
            /* Left of the text, this wraps around to beyond its end. */
            size_t other = token + (size_t)tap->shift;
            if (other < length)
                add(state + tap->target, products[other] + tap->source, (size_t)tap->count);
        }
        activate(layer->activation, state, sink.width);
        if (residual)
            add(state, residual + token * sink.width, sink.width);
        keep_state(sink, token, 0, state, sink.width);
    }
}

/* What a step's gates are made of. `recurrent` has floats or, with `scales`, sums. */
typedef struct {
    const float *products, *scales;
    const void *recurrent;
} Gates;

TARGET static ALWAYS_INLINE Floats gate(Gates gates, size_t at, bool is_int8) {
    if (!is_int8)
        return load(gates.products + at) + load((const float *)gates.recurrent + at);
    Floats sums = load_sums((const int32_t *)gates.recurrent + at);
    return load(gates.products + at) + sums * load(gates.scales + at);
}

TARGET static ALWAYS_INLINE void step_cells(Gates gates, size_t units, float *c, float *h,
                                            bool is_int8) {
    /* In two loops, the chains of dependent steps are short enough to overlap. */
    for (size_t i = 0; i < units; i += LANES) {
        Floats input = any_sigmoid(gate(gates, i, is_int8), is_int8);
        Floats forget = any_sigmoid(gate(gates, units + i, is_int8), is_int8);
        Floats candidate = any_tanh(gate(gates, 2 * units + i, is_int8), is_int8);
        store(c + i, forget * load(c + i) + input * candidate);
    }
    for (size_t i = 0; i < units; i += LANES) {
        Floats output = any_sigmoid(gate(gates, 3 * units + i, is_int8), is_int8);
        store(h + i, output * any_tanh(load(c + i), is_int8));
    }
}

TARGET static void recur(const Direction *direction, const float *const *products,
                         size_t length, Sink sink, void *scratch) {
    const Matrix *m = &direction->recurrent;
    size_t units = m->outputs / 4;
    float *c = (float *)scratch + m->outputs, *h = c + units;
    uint8_t *bytes = (uint8_t *)(h + units);
    memset(scratch, 0, 6 * units * sizeof(float) + units + INT8_BLOCK);
    for (size_t step = 0; step < length; step++) {
        size_t token = direction->is_backward ? length - 1 - step : step;
        Gates gates = {products[token] + direction->source, m->scales, scratch};
        for (size_t i = 0; i < m->outputs; i += 16)
            PREFETCH(gates.products + i);
        if (m->floats) {
            if (step)
                multiply_floats(m, h, 0, 1, scratch);
            step_cells(gates, units, c, h, false);
        } else {
            if (step)
                multiply_codes(m, bytes, scratch);
            step_cells(gates, units, c, h, true);
            to_bytes(h, units, INPUT_STEPS, bytes);
        }
        keep_state(sink, token, direction->target, h, m->inputs);
    }
}

static const Kernels KERNELS = {NAME, multiply, sum_rows, activate, keep, convolve, recur};

/* The LSTM's recurrence, for kernels_shared.h. With int8 weights its gates and cells
 * are 16-bit integers, which halves the work and the memory of a word's products.
 * reference_lstm.py has the same arithmetic, and explains the units. */

TARGET static void recur_floats(const Direction *direction,
                                const float *const *products, size_t length, Sink sink,
                                float *scratch) {
    const Matrix *m = &direction->recurrent;
    size_t units = m->outputs / 4;
    float *recurrent = scratch, *c = recurrent + m->outputs, *h = c + units;
    memset(scratch, 0, 6 * units * sizeof(float));
    for (size_t step = 0; step < length; step++) {
        size_t token = direction->is_backward ? length - 1 - step : step;
        const float *own = products[token] + direction->source;
        if (step)
            multiply_floats(m, h, 0, 1, recurrent);
#define GATE(number) \
    plus(load(own + number * units + i), load(recurrent + number * units + i))
        for (size_t i = 0; i < units; i += LANES) {
            Floats cell = plus(times(sigmoid_of(GATE(1)), load(c + i)),
                               times(sigmoid_of(GATE(0)), tanh_of(GATE(2))));
            store(c + i, cell);
            store(h + i, times(sigmoid_of(GATE(3)), tanh_of(cell)));
        }
#undef GATE
        keep_state(sink, token, direction->target, h, m->inputs);
    }
}

TARGET static ALWAYS_INLINE Shorts short_tanh(Shorts x, int fraction_bits) {
    return with_sign(shift_right(tanh_magnitude(x), 16 - fraction_bits), x);
}

/* `half` is half of the gate's input. */
TARGET static ALWAYS_INLINE Shorts short_sigmoid(Shorts half) {
    return add_shorts(short_tanh(half, 14), splat_short(1 << 14));
}

/* Brings the recurrent products to the units of the gates. */
TARGET static ALWAYS_INLINE void scale_sums(const int32_t *sums, const float *scales,
                                            size_t count, int16_t *recurrent) {
#define SCALED(at) times(load_sums(sums + (at)), load(scales + (at)))
    for (size_t i = 0; i < count; i += 2 * LANES)
        store_rounded(recurrent + i, SCALED(i), SCALED(i + LANES));
#undef SCALED
}

/* Updates the cells, the states and their maxima. `bytes` gets the next inputs. */
TARGET static ALWAYS_INLINE void
update_units(const int16_t *restrict own, const int16_t *restrict recurrent,
             size_t units, int16_t *restrict c, int16_t *restrict h,
             int16_t *restrict highest, uint8_t *restrict bytes) {
#define GATE(number)                                  \
    add_shorts(load_shorts(own + number * units + i), \
               load_shorts(recurrent + number * units + i))
    /* In two loops, the chains of dependent steps are short enough to overlap. */
    INDEPENDENT
    for (size_t i = 0; i < units; i += SHORT_LANES) {
        Shorts kept = multiply_shorts(short_sigmoid(GATE(1)), load_shorts(c + i));
        Shorts added = multiply_shorts(short_sigmoid(GATE(0)), short_tanh(GATE(2), 10));
        store_shorts(c + i, add_shorts(kept, added));
    }
    INDEPENDENT
    for (size_t i = 0; i < units; i += SHORT_LANES) {
        Shorts output = short_sigmoid(GATE(3));
        output = multiply_shorts(output, short_tanh(load_shorts(c + i), 15));
        store_shorts(h + i, output);
        store_shorts(highest + i, higher_short(output, load_shorts(highest + i)));
        Shorts steps = multiply_shorts(output, splat_short(INPUT_STEPS));
        store_bytes(bytes + i, add_shorts(steps, splat_short(INPUT_ZERO)));
    }
#undef GATE
}

TARGET static void recur_codes(const Direction *direction, const float *const *products,
                               size_t length, Sink sink, float *scratch) {
    /* A copy, which no store can seem to change. */
    const Matrix matrix = direction->recurrent, *m = &matrix;
    size_t units = m->outputs / 4;
    int32_t *sums = (int32_t *)scratch;
    float *state = scratch + m->outputs;
    int16_t *recurrent = (int16_t *)(state + units), *c = recurrent + m->outputs;
    int16_t *h = c + units, *highest = h + units;
    uint8_t *bytes = (uint8_t *)(highest + units);
    memset(bytes, INPUT_ZERO, padded_inputs(m));
    memset(recurrent, 0, (m->outputs + units) * sizeof(int16_t));
    for (size_t i = 0; i < units; i++)
        highest[i] = INT16_MIN;
    for (size_t step = 0; step < length; step++) {
        size_t token = direction->is_backward ? length - 1 - step : step;
        const int16_t *own = (const int16_t *)products[token] + direction->source;
        if (step) {
            for (size_t i = 0; i < m->outputs; i += 32)
                PREFETCH(own + i);
            multiply_codes(m, 0, m->outputs, bytes, sums);
            scale_sums(sums, m->scales, m->outputs, recurrent);
        }
        update_units(own, recurrent, units, c, h, highest, bytes);
        /* A maximum can stay in integers until the end. */
        if (sink.keeping == KEEP_MAX && step + 1 < length)
            continue;
        const int16_t *kept = sink.keeping == KEEP_MAX ? highest : h;
        for (size_t i = 0; i < units; i++)
            state[i] = kept[i] * (1.0f / (1 << 15));
        keep_state(sink, token, direction->target, state, m->inputs);
    }
}

TARGET static void recur(const Direction *direction, const float *const *products,
                         size_t length, Sink sink, void *scratch) {
    if (direction->recurrent.codes)
        recur_codes(direction, products, length, sink, scratch);
    else
        recur_floats(direction, products, length, sink, scratch);
}

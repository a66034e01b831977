/* The TreeLSTM's cell and the parser's span scores, for kernels_shared.h. */

TARGET static void start_leaf(const float *products, size_t width, float *h, float *c) {
    for (size_t i = 0; i < width; i += LANES) {
        Floats cell = load(products + i);
        store(c + i, cell);
        store(h + i, times(sigmoid_of(load(products + width + i)), tanh_of(cell)));
    }
}

TARGET static void join(const float *gates, const float *children, size_t width,
                        bool has_input_gate, float *h, float *c) {
#define GATE(number) sigmoid_of(load(gates + number * width + i))
    for (size_t i = 0; i < width; i += LANES) {
        Floats candidate = tanh_of(load(gates + i));
        if (has_input_gate)
            candidate = times(GATE(4), candidate);
        Floats kept = plus(times(GATE(1), load(children + i)),
                           times(GATE(2), load(children + width + i)));
        store(c + i, plus(kept, candidate));
    }
    for (size_t i = 0; i < width; i += LANES)
        store(h + i, times(GATE(3), tanh_of(load(c + i))));
#undef GATE
}

TARGET static float score_span(const float *start, const float *end, const float *size,
                               const float *weights, size_t width) {
    Floats sums = splat(0);
    for (size_t i = 0; i < width; i += LANES) {
        Floats hidden = plus(plus(load(start + i), load(end + i)), load(size + i));
        sums = multiply_add(higher_of(splat(0), hidden), load(weights + i), sums);
    }
    float lanes[LANES], score = 0;
    store(lanes, sums);
    for (int i = 0; i < LANES; i++)
        score += lanes[i];
    return score;
}

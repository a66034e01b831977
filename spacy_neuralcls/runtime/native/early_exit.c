/* Answers the texts that are sure without the recurrence. See early_exit.py. */
#include <math.h>
#include <string.h>

#include "model.h"

/* A state x in [-1, 1] is the byte STATE_ZERO + STATE_STEPS * x. */
enum { STATE_STEPS = 127, STATE_ZERO = 128 };
/* A word's state fills whole cache lines. */
enum { STATE_BLOCK = 64 };

size_t lone_state_size(const Network *network) {
    return (network->state_width + STATE_BLOCK - 1) / STATE_BLOCK * STATE_BLOCK;
}

/* Finds the state that each new word has when it is read alone. */
static int read_words_alone(const Model *model, Workspace *w) {
    const Network *network = model->network;
    const Layer *layer = network->layers;
    size_t size = lone_state_size(network), row_width = word_row_width(network);
    CHECK(RESERVE(w->lone_states, w->features.size * size));
    CHECK(RESERVE(w->states[0], size));
    float *restrict state = memset(w->states[0].items, 0, size * sizeof(float));
    for (size_t word = w->lone_states.size / size; word < w->features.size; word++) {
        const float *row = w->word_rows.items + word * row_width;
        for (size_t i = 0; i < layer->direction_count; i++)
            model->kernels->recur(&layer->directions[i], &row, 1,
                                  (Sink){state, layer->width, KEEP_ALL},
                                  w->scratch.items);
        uint8_t *restrict bytes = w->lone_states.items + word * size;
        for (size_t i = 0; i < size; i++)
            bytes[i] = (uint8_t)(int32_t)(state[i] * STATE_STEPS + (STATE_ZERO + 0.5f));
    }
    w->lone_states.size = w->features.size * size;
    return 0;
}

static void keep_higher(uint8_t *restrict highest, const uint8_t *restrict own,
                        size_t size) {
    for (size_t column = 0; column < size; column += STATE_BLOCK)
        for (size_t i = column; i < column + STATE_BLOCK; i++)
            highest[i] = own[i] > highest[i] ? own[i] : highest[i];
}

/* Writes the maximum of a text's lone states, which are `size` bytes each. */
static void pool_lone_states(Workspace *w, Span text, size_t size,
                             float *restrict vector) {
    const Token *tokens = w->tokenizer.tokens.items;
    const uint8_t *states = w->lone_states.items;
    uint8_t *highest = memset(w->states[0].items, 0, size);
    for (size_t i = text.start; i < text.end; i++)
        keep_higher(highest, states + tokens[i].word * size, size);
    for (size_t i = 0; i < size; i++)
        vector[i] = (float)(highest[i] - STATE_ZERO) * (1.0f / STATE_STEPS);
}

/* Writes the estimate of a text's logits, and returns its best label's lead. */
static float estimate(const EarlyExit *exit, const float *glance, const float *ngrams,
                      size_t labels, float *restrict logits) {
    float best = -INFINITY, second = -INFINITY;
    for (size_t i = 0; i < labels; i++) {
        logits[i] = exit->glance_weight * glance[i] + exit->ngram_weight * ngrams[i] +
                    exit->bias[i];
        float blended = logits[i] + exit->ngram_share * ngrams[i];
        float lower = blended < best ? blended : best;
        second = lower > second ? lower : second;
        best = blended > best ? blended : best;
    }
    return best - second;
}

int exit_early(const Model *model, Workspace *w, const EarlyExit *exit,
               const float *scores, float *outputs) {
    size_t size = lone_state_size(model->network), texts = w->ends.size;
    size_t labels = model->network->output_width;
    CHECK(read_words_alone(model, w));
    const Token *tokens = w->tokenizer.tokens.items;
    for (size_t i = 0; i < w->tokenizer.tokens.size; i++)
        for (size_t column = 0; column < size; column += STATE_BLOCK)
            PREFETCH(w->lone_states.items + tokens[i].word * size + column);
    CHECK(RESERVE(w->vectors[0], texts * size));
    for (size_t text = 0; text < texts; text++)
        pool_lone_states(w, text_span(w, text), size,
                         w->vectors[0].items + text * size);
    Table glances;
    CHECK(run_head(model, w, texts, size, &glances));
    w->waiting.size = 0;
    for (size_t text = 0; text < texts; text++) {
        Span own = text_span(w, text);
        float lead = estimate(exit, glances.floats + text * glances.stride,
                              scores + text * labels, labels, outputs + text * labels);
        if (own.start == own.end || !(lead >= exit->margin))
            APPEND(w->waiting, (uint32_t)text);
    }
    return 0;
}

/* The linear model over TF-IDF n-grams. */
#include <math.h>
#include <string.h>

#include "model.h"

/* Counts a row, and lists it if it is new to this text. */
static inline size_t count_row(uint32_t *counts, uint32_t *rows, size_t size, uint32_t row) {
    rows[size] = row;
    return size + !counts[row]++;
}

/* Adds the block's share for the listed rows, and clears their counts. */
static int add_block(const Model *model, Workspace *w, const NgramBlock *block, size_t size,
                     float *scores) {
    /* 1 + log(count) */
    static const float DAMPED[] = {0,          1,          1.6931472f, 2.0986123f,
                                   2.3862944f, 2.6094379f, 2.7917595f, 2.9459101f};
    if (!size)
        return 0;
    CHECK(RESERVE(w->weights, size));
    const uint32_t *rows = w->rows.items;
    uint32_t *counts = w->counts.items;
    float *weights = w->weights.items;
    double squares = 0;
    for (size_t i = 0; i < size; i++) {
        uint32_t count = counts[rows[i]];
        counts[rows[i]] = 0;
        float damped = count < 8 ? DAMPED[count] : 1 + logf((float)count);
        weights[i] = damped * block->idf[rows[i]];
        squares += weights[i] * weights[i];
    }
    model->kernels->sum_rows(&block->weights, rows, weights, size, w->sum.items);
    float factor = (float)(1 / sqrt(squares));
    for (size_t label = 0; label < model->ngrams->labels; label++)
        scores[label] += w->sum.items[label] * block->scales[label] * factor;
    return 0;
}

static int add_words(const Model *model, Workspace *w, const Token *tokens, size_t length,
                     float *scores) {
    const NgramBlock *block = &model->ngrams->words;
    CHECK(RESERVE(w->rows, 2 * length));
    uint32_t *rows = w->rows.items;
    size_t known = 0, size = 0;
    for (size_t i = 0; i < length; i++) {
        uint32_t own = w->features.items[tokens[i].word].ngram_row;
        uint32_t pair = find_ngram(&block->index, NGRAM_KEY(pair_key(w, tokens, i)));
        rows[known] = own;
        known += own != NO_ROW;
        rows[known] = pair;
        known += pair != NO_ROW;
    }
    for (size_t i = 0; i < known; i++)
        size = count_row(w->counts.items, rows, size, rows[i]);
    return add_block(model, w, block, size, scores);
}

static int add_chars(const Model *model, Workspace *w, const Token *tokens, size_t length,
                     float *scores) {
    const NgramBlock *block = &model->ngrams->chars;
    CHECK(RESERVE(w->rows, (size_t)block->index.count + 1));
    uint32_t *rows = w->rows.items, *counts = w->counts.items;
    const uint32_t *char_rows = w->char_rows.items;
    size_t size = 0;
    for (size_t i = 0; i < length; i++) {
        Span own = w->features.items[tokens[i].word].char_rows;
        for (uint32_t j = own.start; j < own.end; j++)
            size = count_row(counts, rows, size, char_rows[j]);
    }
    return add_block(model, w, block, size, scores);
}

int score_ngrams(const Model *model, Workspace *w, const Token *tokens, size_t length,
                 float *scores) {
    const Ngrams *ngrams = model->ngrams;
    if (!w->counts.size) {
        size_t words = ngrams->words.index.count, chars = ngrams->chars.index.count;
        size_t size = words > chars ? words : chars;
        CHECK(RESERVE(w->counts, size));
        memset(w->counts.items, 0, size * sizeof(uint32_t));
        w->counts.size = size;
    }
    memcpy(scores, ngrams->bias, ngrams->labels * sizeof(float));
    CHECK(add_words(model, w, tokens, length, scores));
    return add_chars(model, w, tokens, length, scores);
}

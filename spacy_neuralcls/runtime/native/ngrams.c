/* The linear model over TF-IDF n-grams. */
#include <math.h>
#include <string.h>

#include "model.h"

/* Counts a row, and lists it if it is new to this text. */
static inline size_t count_row(uint32_t *counts, uint32_t *rows, size_t size, uint32_t row) {
    rows[size] = row;
    return size + !counts[row]++;
}

/* Makes sure that there is a count of 0 for so many rows. */
static int reserve_counts(Workspace *w, size_t rows) {
    if (rows <= w->counts.size)
        return 0;
    CHECK(RESERVE(w->counts, rows));
    memset(w->counts.items + w->counts.size, 0, (rows - w->counts.size) * sizeof(uint32_t));
    w->counts.size = rows;
    return 0;
}

/* Adds the block's share for the listed rows, and clears their counts. */
static int add_block(const Model *model, Workspace *w, const NgramBlock *block, size_t size,
                     float *scores) {
    /* 1 + log(count) */
    static const float DAMPED[] = {0,          1,          1.6931472f, 2.0986123f,
                                   2.3862944f, 2.6094379f, 2.7917595f, 2.9459101f};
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
    if (!squares)
        return 0;
    memset(w->sum.items, 0, block->weights.width * sizeof(float));
    model->kernels->add_rows(&block->weights, rows, weights, size, 1 / sqrtf((float)squares),
                             w->sum.items);
    const float *restrict sum = w->sum.items, *restrict scales = block->scales;
    for (size_t label = 0, labels = model->ngrams->labels; label < labels; label++)
        scores[label] += sum[label] * scales[label];
    return 0;
}

static int add_words(const Model *model, Workspace *w, const Token *tokens, size_t length,
                     float *scores) {
    const NgramBlock *block = &model->ngrams->words;
    CHECK(reserve_counts(w, block->index.count));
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
    for (size_t i = 0; i < known; i++) {
        prefetch_row(&block->weights, rows[i]);
        PREFETCH(block->idf + rows[i]);
        size = count_row(w->counts.items, rows, size, rows[i]);
    }
    return add_block(model, w, block, size, scores);
}

static int add_chars(const Model *model, Workspace *w, const Token *tokens, size_t length,
                     float *scores) {
    const NgramBlock *block = &model->ngrams->chars;
    CHECK(reserve_counts(w, block->index.count));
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

/* Each word's n-grams are one row, so together the words are a block of their own. */
static int add_chars_by_word(const Model *model, Workspace *w, const Token *tokens,
                             size_t length, float *scores) {
    NgramBlock block = model->ngrams->chars;
    block.idf = w->char_lengths.items;
    block.weights = (Table){w->char_lengths.size, block.weights.width, w->char_sums.items, NULL};
    CHECK(reserve_counts(w, w->char_lengths.size));
    CHECK(RESERVE(w->rows, length));
    size_t size = 0;
    for (size_t i = 0; i < length; i++) {
        uint32_t row = w->features.items[tokens[i].word].char_sum;
        size = count_row(w->counts.items, w->rows.items, size, row);
    }
    return add_block(model, w, &block, size, scores);
}

int sum_char_rows(const Model *model, Workspace *w, const uint32_t *rows, size_t count) {
    const NgramBlock *block = &model->ngrams->chars;
    size_t width = block->weights.width, word = w->char_lengths.size;
    CHECK(RESERVE(w->weights, count));
    CHECK(RESERVE(w->char_sums, (word + 1) * width));
    float *weights = w->weights.items, squares = 0;
    for (size_t i = 0; i < count; i++) {
        weights[i] = block->idf[rows[i]];
        squares += weights[i] * weights[i];
    }
    float length = sqrtf(squares), *sum = w->char_sums.items + word * width;
    APPEND(w->char_lengths, length);
    memset(sum, 0, width * sizeof(float));
    if (length)
        model->kernels->add_rows(&block->weights, rows, weights, count, 1 / length, sum);
    return 0;
}

int score_ngrams(const Model *model, Workspace *w, const Token *tokens, size_t length,
                 float *scores) {
    const Ngrams *ngrams = model->ngrams;
    memcpy(scores, ngrams->bias, ngrams->labels * sizeof(float));
    CHECK(add_words(model, w, tokens, length, scores));
    return (ngrams->by_word ? add_chars_by_word : add_chars)(model, w, tokens, length, scores);
}

/* The linear model over TF-IDF n-grams. */
#include <math.h>
#include <string.h>

#include "model.h"

/* Rows are counted in a small table by their low bits, which stays in the cache. */
enum { SLOTS_PER_ROW = 8 };

/* Replaces the first `size` of the workspace's rows by the distinct ones, and fills
 * its `counts`. Returns how many there are. */
static ptrdiff_t count_rows(Workspace *w, size_t size, size_t table_rows) {
    size_t slot_count = 1;
    while (slot_count < SLOTS_PER_ROW * size && slot_count < table_rows)
        slot_count *= 2;
    CHECK(RESERVE(w->slots, slot_count));
    CHECK(RESERVE(w->counts, size));
    uint32_t *slots = w->slots.items, *rows = w->rows.items, *counts = w->counts.items;
    /* A slot has one more than its row's place in the list. */
    memset(slots, 0, slot_count * sizeof *slots);
    uint32_t distinct = 0;
    for (size_t i = 0; i < size; i++) {
        uint32_t row = rows[i];
        size_t slot = row & (slot_count - 1);
        while (slots[slot] && rows[slots[slot] - 1] != row)
            slot = (slot + 1) & (slot_count - 1);
        if (slots[slot]) {
            counts[slots[slot] - 1]++;
            continue;
        }
        rows[distinct] = row;
        counts[distinct] = 1;
        slots[slot] = ++distinct;
    }
    return distinct;
}

/* Adds the share of a block, given a row for each occurrence of one of its n-grams. */
static int add_block(const Model *model, Workspace *w, const NgramBlock *block,
                     size_t occurrences, float *scores) {
    ptrdiff_t size;
    CHECK(size = count_rows(w, occurrences, block->weights.rows));
    CHECK(RESERVE(w->weights, size));
    const uint32_t *rows = w->rows.items, *counts = w->counts.items;
    float *weights = w->weights.items;
    double squares = 0;
    for (ptrdiff_t i = 0; i < size; i++) {
        /* 1 + log(count) */
        static const float DAMPED[] = {0,          1,          1.6931472f, 2.0986123f,
                                       2.3862944f, 2.6094379f, 2.7917595f, 2.9459101f};
        float damped = counts[i] < 8 ? DAMPED[counts[i]] : 1 + logf((float)counts[i]);
        weights[i] = damped * ngram_head(block, rows[i])->idf;
        squares += weights[i] * weights[i];
    }
    if (!squares)
        return 0;
    memset(w->sum.items, 0, block->weights.width * sizeof(float));
    model->kernels->add_rows(&block->weights, rows, weights, (size_t)size,
                             1 / sqrtf((float)squares), w->sum.items);
    const float *restrict sum = w->sum.items, *restrict scales = block->scales;
    for (size_t label = 0, labels = model->ngrams->labels; label < labels; label++)
        scores[label] += sum[label] * scales[label];
    return 0;
}

/* `pairs` has the row of each token's pair. */
static int add_words(const Model *model, Workspace *w, const Token *tokens,
                     const uint32_t *pairs, size_t length, float *scores) {
    CHECK(RESERVE(w->rows, 2 * length));
    uint32_t *rows = w->rows.items;
    size_t known = 0;
    for (size_t i = 0; i < length; i++) {
        known += (rows[known] = w->features.items[tokens[i].word].ngram_row) != NO_ROW;
        known += (rows[known] = pairs[i]) != NO_ROW;
    }
    return add_block(model, w, &model->ngrams->words, known, scores);
}

static int add_chars(const Model *model, Workspace *w, const Token *tokens,
                     size_t length, float *scores) {
    size_t size = 0;
    for (size_t i = 0; i < length; i++) {
        Span own = w->features.items[tokens[i].word].char_rows;
        CHECK(RESERVE(w->rows, size + own.end - own.start));
        for (uint32_t j = own.start; j < own.end; j++)
            w->rows.items[size++] = w->char_rows.items[j];
    }
    return add_block(model, w, &model->ngrams->chars, size, scores);
}

/* Each word's n-grams are summed in one record, so the words are a block of their own.
 */
static NgramBlock summed_chars(const Model *model, const Workspace *w) {
    NgramBlock block = model->ngrams->chars;
    size_t width = block.weights.width, stride = HEAD_FLOATS + width;
    block.records = (const char *)w->char_sums.items;
    block.record_size = stride * sizeof(float);
    block.weights = (Table){w->char_sum_rows.size, width, stride,
                            w->char_sums.items + HEAD_FLOATS, NULL};
    return block;
}

static int add_chars_by_word(const Model *model, Workspace *w, const Token *tokens,
                             size_t length, float *scores) {
    CHECK(RESERVE(w->rows, length));
    for (size_t i = 0; i < length; i++)
        w->rows.items[i] = w->features.items[tokens[i].word].char_sum;
    NgramBlock block = summed_chars(model, w);
    return add_block(model, w, &block, length, scores);
}

int sum_char_rows(const Model *model, Workspace *w, uint32_t word, const uint32_t *rows,
                  size_t count) {
    const NgramBlock *block = &model->ngrams->chars;
    size_t stride = HEAD_FLOATS + block->weights.width;
    CHECK(RESERVE(w->weights, count));
    CHECK(RESERVE(w->char_sums, (word + 1) * stride));
    float *weights = w->weights.items, squares = 0;
    for (size_t i = 0; i < count; i++) {
        weights[i] = ngram_head(block, rows[i])->idf;
        squares += weights[i] * weights[i];
    }
    float length = sqrtf(squares), *record = w->char_sums.items + word * stride;
    memset(record, 0, stride * sizeof(float));
    ((NgramHead *)record)->idf = length;
    if (length)
        model->kernels->add_rows(&block->weights, rows, weights, count, 1 / length,
                                 record + HEAD_FLOATS);
    return 0;
}

static void prefetch_words(const Model *model, const Workspace *w) {
    const Ngrams *ngrams = model->ngrams;
    size_t stride = HEAD_FLOATS + ngrams->chars.weights.width;
    for (size_t i = 0; i < w->tokenizer.tokens.size; i++) {
        const Features *word = &w->features.items[w->tokenizer.tokens.items[i].word];
        PREFETCH(ngram_head(&ngrams->words,
                            word->ngram_row == NO_ROW ? 0 : word->ngram_row));
        if (ngrams->by_word)
            PREFETCH(w->char_sums.items + word->char_sum * stride);
    }
}

int score_ngrams(const Model *model, Workspace *w, float *scores) {
    const Ngrams *ngrams = model->ngrams;
    const Token *tokens = w->tokenizer.tokens.items;
    CHECK(RESERVE(w->table_rows, w->tokenizer.tokens.size));
    uint32_t *pairs = w->table_rows.items;
    for (size_t text = 0, start = 0; text < w->ends.size; start = w->ends.items[text++])
        for (size_t i = start; i < w->ends.items[text]; i++)
            pairs[i] = NGRAM_KEY(pair_key(w, tokens + start, i - start));
    prefetch_words(model, w);
    find_ngrams(&ngrams->words, pairs, w->tokenizer.tokens.size);
    for (size_t text = 0, start = 0; text < w->ends.size;
         start = w->ends.items[text++]) {
        size_t length = w->ends.items[text] - start;
        float *own = memcpy(scores + text * ngrams->labels, ngrams->bias,
                            ngrams->labels * sizeof(float));
        if (!length)
            continue;
        CHECK(add_words(model, w, tokens + start, pairs + start, length, own));
        CHECK((ngrams->by_word ? add_chars_by_word
                               : add_chars)(model, w, tokens + start, length, own));
    }
    return 0;
}

static inline uint32_t first_candidate(const NgramBlock *block, uint32_t key) {
    return block->index.starts[key >> block->index.shift];
}

void find_ngrams(const NgramBlock *block, uint32_t *keys, size_t count) {
    /* Each search takes two reads from far memory, so both are begun well ahead. */
    enum { AHEAD = 12 };
    for (size_t i = 0; i < count + 2 * AHEAD; i++) {
        if (i < count)
            PREFETCH(block->index.starts + (keys[i] >> block->index.shift));
        /* Before the start, these wrap around to beyond the end. */
        size_t next = i - AHEAD, last = i - 2 * AHEAD;
        if (next < count)
            for (uint32_t j = 0, at = first_candidate(block, keys[next]); j < 2; j++)
                PREFETCH(ngram_head(block, at + j));
        if (last >= count)
            continue;
        uint32_t key = keys[last], at = first_candidate(block, key);
        /* Nearly every search ends within two steps, and these take no branch. */
        at += ngram_head(block, at)->key < key;
        at += ngram_head(block, at)->key < key;
        while (ngram_head(block, at)->key < key)
            at++;
        PREFETCH((const char *)ngram_head(block, at + 1) - 1);
        keys[last] = at | (0 - (uint32_t)(ngram_head(block, at)->key != key));
    }
}

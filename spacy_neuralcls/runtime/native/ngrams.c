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

/* 1 + log(count) */
static inline float damped(uint32_t count) {
    static const float DAMPED[] = {0,          1,          1.6931472f, 2.0986123f,
                                   2.3862944f, 2.6094379f, 2.7917595f, 2.9459101f};
    return count < 8 ? DAMPED[count] : 1 + logf((float)count);
}

/* Adds `factor` times a weighted sum of the block's rows to x. */
static void add_rows(const Model *model, const NgramBlock *block, const uint32_t *rows,
                     const float *weights, size_t count, float factor, float *x) {
    if (!block->starts) {
        model->kernels->add_rows(&block->weights, rows, weights, count, factor, x);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        float weight = factor * weights[i];
        const SparseWeight *end = block->sparse + block->starts[rows[i] + 1];
        for (const SparseWeight *at = block->sparse + block->starts[rows[i]]; at < end;
             at++)
            x[at->label] += weight * at->value;
    }
}

/* Adds the share of a block, given the `size` rows and counts from `count_rows`. */
static int add_counted(const Model *model, Workspace *w, const NgramBlock *block,
                       size_t size, float *scores) {
    CHECK(RESERVE(w->weights, size));
    const uint32_t *rows = w->rows.items, *counts = w->counts.items;
    float *weights = w->weights.items;
    double squares = 0;
    for (size_t i = 0; i < size; i++) {
        weights[i] = damped(counts[i]) * ngram_head(block, rows[i])->idf;
        squares += weights[i] * weights[i];
    }
    if (!squares)
        return 0;
    memset(w->sum.items, 0, block->weights.width * sizeof(float));
    float factor = 1 / sqrtf((float)squares);
    add_rows(model, block, rows, weights, size, factor, w->sum.items);
    const float *restrict sum = w->sum.items, *restrict scales = block->scales;
    for (size_t label = 0, labels = model->ngrams->labels; label < labels; label++)
        scores[label] += sum[label] * scales[label];
    return 0;
}

/* The same, given a row for each occurrence of one of the block's n-grams. */
static int add_block(const Model *model, Workspace *w, const NgramBlock *block,
                     size_t occurrences, float *scores) {
    ptrdiff_t size;
    CHECK(size = count_rows(w, occurrences, block->weights.rows));
    return add_counted(model, w, block, (size_t)size, scores);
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

/* Adds the share of one kind of the workspace's records, as if they were a block. */
static int add_kept(const Model *model, Workspace *w, const float *records,
                    const float *scales, size_t size, float *scores) {
    size_t width = model->ngrams->chars.weights.width, stride = HEAD_FLOATS + width;
    NgramBlock block = {
        .records = (const char *)records,
        .record_size = stride * sizeof(float),
        .weights = {w->records.size, width, stride, records + HEAD_FLOATS, NULL},
        .scales = scales,
    };
    return add_counted(model, w, &block, size, scores);
}

/* Adds what is kept by word: the characters' sums, and the vectors' scores. */
static int add_records(const Model *model, Workspace *w, const Token *tokens,
                       size_t length, float *scores) {
    const Ngrams *ngrams = model->ngrams;
    CHECK(RESERVE(w->rows, length));
    for (size_t i = 0; i < length; i++)
        w->rows.items[i] = w->features.items[tokens[i].word].record;
    ptrdiff_t size;
    CHECK(size = count_rows(w, length, w->records.size));
    if (ngrams->by_word)
        CHECK(add_kept(model, w, w->char_sums.items, ngrams->chars.scales, (size_t)size,
                       scores));
    if (ngrams->has_vectors)
        CHECK(add_kept(model, w, w->vector_scores.items, ngrams->vectors.scales,
                       (size_t)size, scores));
    return 0;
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
        add_rows(model, block, rows, weights, count, 1 / length, record + HEAD_FLOATS);
    return 0;
}

int score_vectors(const Model *model, Workspace *w, size_t first,
                  const uint32_t *places, size_t count) {
    const VectorBlock *block = &model->ngrams->vectors;
    const Table *table = &block->vectors.table;
    size_t width = model->ngrams->chars.weights.width, stride = HEAD_FLOATS + width;
    CHECK(RESERVE(w->vectors[0], count * table->width));
    CHECK(RESERVE(w->vectors[1], count * block->weights.outputs));
    CHECK(RESERVE(w->vector_scores, (first + count) * stride));
    float *x = memset(w->vectors[0].items, 0, count * table->width * sizeof(float));
    for (size_t i = 0; i < count; i++)
        if (places[i] != NO_ROW)
            model->kernels->add_rows(table, block->vectors.rows + places[i], NULL, 1, 1,
                                     x + i * table->width);
    float *y = w->vectors[1].items;
    /* Weights that are floats need no scratch. */
    model->kernels->multiply(&block->weights, x, table->width, count, y, NULL);
    for (size_t i = 0; i < count; i++) {
        float *record = w->vector_scores.items + (first + i) * stride;
        ((NgramHead *)record)->idf = places[i] == NO_ROW ? 0 : block->idf[places[i]];
        memcpy(record + HEAD_FLOATS, y + i * block->weights.outputs,
               width * sizeof(float));
    }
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
            PREFETCH(w->char_sums.items + word->record * stride);
        if (ngrams->has_vectors)
            PREFETCH(w->vector_scores.items + word->record * stride);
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
        if (!ngrams->by_word)
            CHECK(add_chars(model, w, tokens + start, length, own));
        if (keeps_records(ngrams))
            CHECK(add_records(model, w, tokens + start, length, own));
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

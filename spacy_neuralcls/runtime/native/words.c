/* All the work that depends only on the word, done once for each.
 *
 * A new word reads some fifty scattered places in large tables. So each step is taken
 * for a batch of words, and prefetches what the next step will read. */
#include <math.h>
#include <string.h>

#include "model.h"

enum { BATCH_WORDS = 24 };

typedef struct {
    Hashes hashes;
    /* Its rows among the vectors and among the n-gram model's words. */
    uint32_t vector, ngram_row;
} NewWord;

static const uint32_t *start_of(const Index *index, uint64_t key) {
    return index->starts + (key >> index->shift);
}

/* The key's place among the keys, or NO_ROW. */
static uint32_t find_key(const Vectors *vectors, uint64_t key) {
    uint32_t at = *start_of(&vectors->index, key);
    while (vectors->keys[at] < key)
        at++;
    return vectors->keys[at] == key && vectors->rows[at] != NO_ROW ? at : NO_ROW;
}

static uint32_t find_vector(const Vectors *vectors, uint64_t key) {
    uint32_t at = find_key(vectors, key);
    return at == NO_ROW ? NO_ROW : vectors->rows[at];
}

static void find_vectors(const Vectors *vectors, NewWord *words, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint32_t at = *start_of(&vectors->index, words[i].hashes.vector_key);
        PREFETCH(vectors->keys + at);
        PREFETCH(vectors->rows + at);
    }
    for (NewWord *word = words; word < words + count; word++) {
        word->vector = find_vector(vectors, word->hashes.vector_key);
        if (word->vector == NO_ROW)
            word->vector = find_vector(vectors, word->hashes.lower_key);
        if (word->vector != NO_ROW)
            prefetch_row(&vectors->table, word->vector);
    }
}

static void add_vector(const Model *model, uint32_t row, float *x) {
    const Vectors *vectors = &model->network->embedding.vectors;
    float factor = vectors->scale;
    if (vectors->is_normalized) {
        const float *vector = vectors->table.floats + row * vectors->table.width;
        float squares = 0;
        for (size_t i = 0; i < vectors->table.width; i++)
            squares += vector[i] * vector[i];
        factor /= fmaxf(sqrtf(squares), 1e-12f);
    }
    model->kernels->add_rows(&vectors->table, &row, NULL, 1, factor, x);
}

static void embed(const Model *model, const Workspace *w, const NewWord *word,
                  float *x) {
    const Embedding *e = &model->network->embedding;
    memcpy(x, e->bias, e->width * sizeof(float));
    if (word->vector != NO_ROW)
        add_vector(model, word->vector, x);
    Span own = word->hashes.table_rows;
    const uint32_t *rows = w->table_rows.items + own.start;
    size_t sizes[] = {1, own.end - own.start - 1 - FORM_FEATURES, FORM_FEATURES};
    for (int bag = WORD_BAG; bag <= FORM_BAG; rows += sizes[bag++])
        if (sizes[bag])
            model->kernels->add_rows(&e->table, rows, NULL, sizes[bag],
                                     e->bag_weights[bag] / (float)sizes[bag],
                                     x + e->width - e->table.width);
}

/* Finds each word's row. Its keys in `char_rows` become the rows of the known ones. */
static void find_ngram_rows(const Ngrams *ngrams, Workspace *w, NewWord *words,
                            size_t count) {
    uint32_t own_rows[BATCH_WORDS];
    for (size_t i = 0; i < count; i++)
        own_rows[i] = NGRAM_KEY(words[i].hashes.lower_key);
    find_ngrams(&ngrams->words, own_rows, count);
    uint32_t *rows = w->char_rows.items, known = words->hashes.char_keys.start;
    find_ngrams(&ngrams->chars, rows + known, w->char_rows.size - known);
    for (size_t i = 0; i < count; i++) {
        Span *own = &words[i].hashes.char_keys, all = *own;
        own->start = known;
        for (uint32_t j = all.start; j < all.end; j++)
            known += (rows[known] = rows[j]) != NO_ROW;
        own->end = known;
        words[i].ngram_row = own_rows[i];
    }
    w->char_rows.size = known;
}

/* Appends each word's features, and makes the records of new lower-case words. */
static int add_features(const Model *model, Workspace *w, const NewWord *words,
                        size_t count) {
    const Ngrams *ngrams = model->ngrams;
    size_t first = w->records.size;
    uint32_t places[BATCH_WORDS];
    for (const NewWord *word = words; word < words + count; word++) {
        const Hashes *hashes = &word->hashes;
        Span own = hashes->char_keys;
        uint32_t record = (uint32_t)w->records.size;
        uint64_t key = extend_key(0, hashes->lower_key) | 1;
        const Entry *known = map_find(&w->records, key);
        APPEND(w->features, (Features){hashes->lower_key, word->ngram_row,
                                       known ? known->first : record, own});
        if (known || !keeps_records(ngrams))
            continue;
        CHECK(map_set(&w->records, (Entry){key, record, 1}));
        if (ngrams->by_word)
            CHECK(sum_char_rows(model, w, record, w->char_rows.items + own.start,
                                own.end - own.start));
        if (ngrams->has_vectors) {
            const VectorBlock *block = &ngrams->vectors;
            uint32_t place = find_key(&block->vectors, hashes->lower_key);
            places[record - first] = place;
            PREFETCH(block->idf + (place == NO_ROW ? 0 : place));
        }
    }
    if (!ngrams || !ngrams->has_vectors)
        return 0;
    return score_vectors(model, w, first, places, w->records.size - first);
}

static int learn_batch(const Model *model, Workspace *w, size_t count) {
    const Network *network = model->network;
    const Vectors *vectors =
        network && network->embedding.has_vectors ? &network->embedding.vectors : NULL;
    NewWord words[BATCH_WORDS];
    size_t first = w->features.size;
    w->table_rows.size = 0;
    if (model->ngrams && model->ngrams->by_word)
        w->char_rows.size = 0;
    for (size_t i = 0; i < count; i++) {
        CHECK(
            hash_word(model, w, w->tokenizer.words.items[first + i], &words[i].hashes));
        words[i].vector = words[i].ngram_row = NO_ROW;
        if (vectors)
            PREFETCH(start_of(&vectors->index, words[i].hashes.vector_key));
    }
    if (vectors)
        find_vectors(vectors, words, count);
    if (model->ngrams)
        find_ngram_rows(model->ngrams, w, words, count);
    if (network) {
        size_t width = network->embedding.width;
        float *rows = w->word_rows.items + first * word_row_width(network);
        float *x = caches_products(network) ? w->products.items : rows;
        for (size_t i = 0; i < count; i++)
            embed(model, w, &words[i], x + i * width);
        if (caches_products(network))
            model->kernels->multiply(&network->layers->input, x, width, count, rows,
                                     w->scratch.items);
    }
    return add_features(model, w, words, count);
}

bool caches_products(const Network *network) {
    return network->layer_count && !network->embedding.has_pairs;
}

size_t word_row_width(const Network *network) {
    return caches_products(network) ? output_stride(&network->layers->input)
                                    : network->embedding.width;
}

int learn_words(const Model *model, Workspace *w) {
    size_t total = w->tokenizer.words.size;
    if (model->network) {
        CHECK(RESERVE(w->word_rows, total * word_row_width(model->network)));
        CHECK(RESERVE(w->products, BATCH_WORDS * model->network->embedding.width));
    }
    while (w->features.size < total) {
        size_t left = total - w->features.size;
        CHECK(learn_batch(model, w, left < BATCH_WORDS ? left : BATCH_WORDS));
    }
    return 0;
}

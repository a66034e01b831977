/* All the work that depends only on the word. features.py names the same features. */
#include <Python.h>

#include <math.h>

#include "model.h"
#include "murmur.h"

enum { EDGE_CHARS = 20, MIN_CHAR_NGRAM = 2, MAX_CHAR_NGRAM = 5, MAX_SHAPE_RUN = 4 };
/* A shortened word, in lower case and between two marks. */
enum { MAX_CHARS = 3 * 2 * EDGE_CHARS + 2 };
enum { BATCH_WORDS = 96 };

typedef struct {
    const Char *chars;
    size_t length;
} String;

/* A short string in UTF-8, and where each character starts. */
typedef struct {
    uint8_t bytes[4 * MAX_CHARS + MURMUR_PADDING];
    uint16_t starts[MAX_CHARS + 1];
    size_t length;
} Spelling;

static inline size_t encode(Char c, uint8_t *bytes) {
    static const uint8_t FIRST_BITS[] = {0, 0, 0xC0, 0xE0, 0xF0};
    if (c < 0x80) {
        *bytes = (uint8_t)c;
        return 1;
    }
    size_t size = c < 0x800 ? 2 : c < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i; i--, c >>= 6)
        bytes[i] = (uint8_t)(0x80 | (c & 0x3F));
    bytes[0] = (uint8_t)(FIRST_BITS[size] | c);
    return size;
}

static void spell(Spelling *spelling, Char before, String word, Char after) {
    size_t size = 0;
    spelling->length = word.length + 2;
    for (size_t i = 0; i < spelling->length; i++) {
        spelling->starts[i] = (uint16_t)size;
        Char c = !i ? before : i > word.length ? after : word.chars[i - 1];
        size += encode(c, spelling->bytes + size);
    }
    spelling->starts[spelling->length] = (uint16_t)size;
    memset(spelling->bytes + size, 0, MURMUR_PADDING);
}

static inline uint64_t hash_part(char mark, const Spelling *s, size_t start, size_t end) {
    return murmur((uint8_t)mark, s->bytes + s->starts[start], s->starts[end] - s->starts[start]);
}

static String shorten(String word, Char room[2 * EDGE_CHARS]) {
    if (word.length <= 2 * EDGE_CHARS)
        return word;
    size_t bytes = EDGE_CHARS * sizeof(Char);
    memcpy(room, word.chars, bytes);
    memcpy(room + EDGE_CHARS, word.chars + word.length - EDGE_CHARS, bytes);
    return (String){room, 2 * EDGE_CHARS};
}

/* `room` holds three times the word's length. */
static int lower_case(const Model *model, String word, Char *room, String *lower) {
    ptrdiff_t length = (ptrdiff_t)word.length;
    for (size_t i = 0; i < word.length; i++) {
        Char c = word.chars[i];
        /* Beyond ASCII, a capital's lower case can depend on its neighbours. */
        if (c >= 0x80 && Py_UNICODE_TOLOWER(c) != c) {
            CHECK(length = model->lower(word.chars, word.length, room));
            break;
        }
        room[i] = c - 'A' < 26 ? c + ('a' - 'A') : c;
    }
    *lower = (String){room, (size_t)length};
    return 0;
}

static String shape_of(String word, Char room[2 * EDGE_CHARS]) {
    size_t length = 0, run = 0;
    for (size_t i = 0; i < word.length; i++) {
        Char c = word.chars[i];
        if (c - 'a' < 26 || Py_UNICODE_ISALPHA(c))
            c = c - 'a' >= 26 && Py_UNICODE_ISUPPER(c) ? 'X' : 'x';
        else if (Py_UNICODE_ISDIGIT(c))
            c = 'd';
        run = length && room[length - 1] == c ? run + 1 : 1;
        if (run <= MAX_SHAPE_RUN)
            room[length++] = c;
    }
    return (String){room, length};
}

/* `utf8` has room for the word. */
static uint64_t string_key(const Model *model, String word, uint8_t *utf8) {
    size_t size = 0;
    for (size_t i = 0; i < word.length; i++)
        size += encode(word.chars[i], utf8 + size);
    memset(utf8 + size, 0, MURMUR_PADDING);
    uint64_t hash = murmur(0, utf8, size);
    const Entry *symbol = map_find(&model->symbols, hash);
    return symbol ? symbol->first : hash;
}

static uint32_t find_vector(const Vectors *vectors, uint64_t key) {
    const uint64_t *keys = vectors->index.keys;
    uint32_t at = vectors->index.starts[key >> vectors->index.shift];
    while (keys[at] < key)
        at++;
    return at < vectors->index.count && keys[at] == key ? vectors->rows[at] : NO_ROW;
}

static void add_vector(const Model *model, Workspace *w, String word, uint64_t lower_key,
                       float *x) {
    const Vectors *vectors = &model->network->embedding.vectors;
    uint32_t row = NO_ROW;
    if (!vectors->by_lower)
        row = find_vector(vectors, string_key(model, word, w->utf8.items));
    if (row == NO_ROW && (row = find_vector(vectors, lower_key)) == NO_ROW)
        return;
    float factor = vectors->scale;
    if (vectors->is_normalized) {
        const float *vector = vectors->table.floats + row * vectors->table.width;
        float squares = 0;
        for (size_t i = 0; i < vectors->table.width; i++)
            squares += vector[i] * vector[i];
        factor /= fmaxf(sqrtf(squares), 1e-12f);
    }
    add_rows(model, w, &vectors->table, &row, 1, factor, x);
}

static int embed(const Model *model, Workspace *w, String word, uint64_t lower_key,
                 float *x) {
    const Embedding *e = &model->network->embedding;
    Char short_room[2 * EDGE_CHARS], shape_room[2 * EDGE_CHARS], lower_room[MAX_CHARS];
    String lower, shortened = shorten(word, short_room);
    CHECK(lower_case(model, shortened, lower_room, &lower));
    Spelling marked, shape, initial;
    spell(&marked, '<', lower, '>');
    spell(&shape, 'c', shape_of(shortened, shape_room), ' ');
    spell(&initial, 'p', (String){word.chars, word.length > 0}, ' ');

    size_t end = marked.length - 1, count = 0;
    CHECK(RESERVE(w->rows, 5 + e->ngram_size_count * marked.length));
    uint32_t *rows = w->rows.items;
#define ADD_ROW(hash) (rows[count++] = (uint32_t)((hash) % e->table.rows))
    ADD_ROW(hash_part('w', &marked, 1, end));
    for (size_t i = 0; i < e->ngram_size_count; i++)
        for (size_t at = 0; at + e->ngram_sizes[i] <= marked.length; at++)
            ADD_ROW(hash_part('n', &marked, at, at + e->ngram_sizes[i]));
    ADD_ROW(hash_part(0, &shape, 0, shape.length - 1));
    ADD_ROW(hash_part(0, &initial, 0, initial.length - 1));
    ADD_ROW(hash_part('s', &marked, end > 2 ? end - 2 : 1, end));
    ADD_ROW(hash_part('t', &marked, end > 3 ? end - 3 : 1, end));
#undef ADD_ROW
    for (size_t i = 0; e->table.codes && i < count; i++)
        PREFETCH(e->table.codes + rows[i] * e->table.width);

    memcpy(x, e->bias, e->width * sizeof(float));
    if (e->has_vectors)
        add_vector(model, w, word, lower_key, x);
    size_t sizes[] = {[WORD_BAG] = 1, [NGRAM_BAG] = count - 5, [FORM_BAG] = 4};
    for (int bag = WORD_BAG; bag <= FORM_BAG; rows += sizes[bag++])
        if (sizes[bag])
            add_rows(model, w, &e->table, rows, sizes[bag],
                     e->bag_weights[bag] / (float)sizes[bag], x + e->width - e->table.width);
    return 0;
}

static int find_char_rows(const Index *index, Workspace *w, String lower, Span *found) {
    Char room[2 * EDGE_CHARS];
    Spelling marked;
    spell(&marked, ' ', shorten(lower, room), ' ');
    CHECK(RESERVE(w->char_rows, w->char_rows.size + MAX_CHAR_NGRAM * marked.length));
    uint32_t *rows = w->char_rows.items + w->char_rows.size;
    size_t count = 0, known = 0;
    /* All the keys come first, so that their cache misses overlap. */
    for (size_t size = MIN_CHAR_NGRAM; size <= MAX_CHAR_NGRAM; size++)
        for (size_t at = 0; at + size <= marked.length; at++, count++) {
            rows[count] = NGRAM_KEY(hash_part(0, &marked, at, at + size));
            PREFETCH(index->starts + (rows[count] >> index->shift));
        }
    for (size_t i = 0; i < count; i++) {
        uint32_t row = find_ngram(index, rows[i]);
        rows[known] = row;
        known += row != NO_ROW;
    }
    found->start = (uint32_t)w->char_rows.size;
    found->end = (uint32_t)(w->char_rows.size += known);
    return 0;
}

/* `x` gets the embedding, if there is a network. */
static int learn_word(const Model *model, Workspace *w, float *x) {
    Span place = w->tokenizer.words.items[w->features.size].spelling;
    String lower, word = {w->tokenizer.spellings.items + place.start, place.end - place.start};
    CHECK(RESERVE(w->lowered, 3 * word.length));
    CHECK(RESERVE(w->utf8, 4 * 3 * word.length + MURMUR_PADDING));
    CHECK(lower_case(model, word, w->lowered.items, &lower));
    Features features = {string_key(model, lower, w->utf8.items), NO_ROW, {0, 0}};
    if (model->ngrams) {
        const Ngrams *ngrams = model->ngrams;
        features.ngram_row = find_ngram(&ngrams->words.index, NGRAM_KEY(features.lower_key));
        CHECK(find_char_rows(&ngrams->chars.index, w, lower, &features.char_rows));
    }
    APPEND(w->features, features);
    return model->network ? embed(model, w, word, features.lower_key, x) : 0;
}

bool caches_products(const Network *network) {
    return network->layer_count && !network->embedding.has_pairs;
}

size_t word_row_width(const Network *network) {
    return caches_products(network) ? network->layers->input.outputs
                                    : network->embedding.width;
}

int learn_words(const Model *model, Workspace *w) {
    const Network *network = model->network;
    size_t total = w->tokenizer.words.size;
    if (!network) {
        while (w->features.size < total)
            CHECK(learn_word(model, w, NULL));
        return 0;
    }
    size_t width = network->embedding.width, row_width = word_row_width(network);
    CHECK(RESERVE(w->word_rows, total * row_width));
    CHECK(RESERVE(w->products, BATCH_WORDS * width));
    while (w->features.size < total) {
        float *rows = w->word_rows.items + w->features.size * row_width;
        float *x = caches_products(network) ? w->products.items : rows;
        size_t count = 0;
        for (; count < BATCH_WORDS && w->features.size < total; count++)
            CHECK(learn_word(model, w, x + count * width));
        if (caches_products(network))
            model->kernels->multiply(&network->layers->input, x, width, count, rows,
                                     w->scratch.items);
    }
    return 0;
}

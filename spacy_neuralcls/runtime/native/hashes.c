/* The hashes of a word's features. features.py names the same features. */
#include <Python.h>

#include "model.h"
#include "murmur.h"

enum { EDGE_CHARS = 20, MIN_CHAR_NGRAM = 2, MAX_CHAR_NGRAM = 5, MAX_SHAPE_RUN = 4 };
/* A shortened word, in lower case and between two marks. */
enum { MAX_CHARS = 3 * 2 * EDGE_CHARS + 2 };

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

static inline uint64_t hash_part(char mark, const Spelling *s, size_t start,
                                 size_t end) {
    return murmur((uint8_t)mark, s->bytes + s->starts[start],
                  s->starts[end] - s->starts[start]);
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

/* The word's own row, then its n-grams' rows, then its form's. */
static int hash_for_table(const Model *model, Workspace *w, String word, String lower) {
    const Embedding *e = &model->network->embedding;
    Char short_room[2 * EDGE_CHARS], shape_room[2 * EDGE_CHARS], lower_room[MAX_CHARS];
    String shortened = shorten(word, short_room);
    if (shortened.length < word.length)
        CHECK(lower_case(model, shortened, lower_room, &lower));
    Spelling marked, shape, initial;
    spell(&marked, '<', lower, '>');
    spell(&shape, 'c', shape_of(shortened, shape_room), ' ');
    spell(&initial, 'p', (String){word.chars, word.length > 0}, ' ');

    size_t end = marked.length - 1, count = w->table_rows.size;
    CHECK(RESERVE(w->table_rows,
                  count + 1 + e->ngram_size_count * marked.length + FORM_FEATURES));
    uint32_t *rows = w->table_rows.items;
#define ADD_ROW(hash) prefetch_row(&e->table, rows[count++] = row_of(&e->table, hash))
    ADD_ROW(hash_part('w', &marked, 1, end));
    for (size_t i = 0; i < e->ngram_size_count; i++)
        for (size_t at = 0, size = e->ngram_sizes[i]; at + size <= end + 1; at++)
            ADD_ROW(hash_part('n', &marked, at, at + size));
    ADD_ROW(hash_part(0, &shape, 0, shape.length - 1));
    ADD_ROW(hash_part(0, &initial, 0, initial.length - 1));
    ADD_ROW(hash_part('s', &marked, end > 2 ? end - 2 : 1, end));
    ADD_ROW(hash_part('t', &marked, end > 3 ? end - 3 : 1, end));
#undef ADD_ROW
    w->table_rows.size = count;
    return 0;
}

static int hash_for_ngrams(Workspace *w, String lower) {
    Char room[2 * EDGE_CHARS];
    Spelling marked;
    spell(&marked, ' ', shorten(lower, room), ' ');
    size_t count = w->char_rows.size;
    CHECK(RESERVE(w->char_rows, count + MAX_CHAR_NGRAM * marked.length));
    uint32_t *keys = w->char_rows.items;
    for (size_t size = MIN_CHAR_NGRAM; size <= MAX_CHAR_NGRAM; size++)
        for (size_t at = 0; at + size <= marked.length; at++)
            keys[count++] = NGRAM_KEY(hash_part(0, &marked, at, at + size));
    w->char_rows.size = count;
    return 0;
}

int hash_word(const Model *model, Workspace *w, Word entry, Hashes *hashes) {
    Span place = entry.spelling;
    String lower,
        word = {w->tokenizer.spellings.items + place.start, place.end - place.start};
    CHECK(RESERVE(w->lowered, 3 * word.length));
    CHECK(RESERVE(w->utf8, 4 * 3 * word.length + MURMUR_PADDING));
    CHECK(lower_case(model, word, w->lowered.items, &lower));
    hashes->vector_key = hashes->lower_key = string_key(model, lower, w->utf8.items);
    hashes->table_rows.start = (uint32_t)w->table_rows.size;
    hashes->char_keys.start = (uint32_t)w->char_rows.size;
    if (model->network) {
        const Embedding *e = &model->network->embedding;
        bool is_lower = word.length == lower.length &&
                        !memcmp(word.chars, lower.chars, word.length * sizeof(Char));
        if (e->has_vectors && !e->vectors.by_lower && !is_lower)
            hashes->vector_key = string_key(model, word, w->utf8.items);
        CHECK(hash_for_table(model, w, word, lower));
    }
    if (model->ngrams)
        CHECK(hash_for_ngrams(w, lower));
    hashes->table_rows.end = (uint32_t)w->table_rows.size;
    hashes->char_keys.end = (uint32_t)w->char_rows.size;
    return 0;
}

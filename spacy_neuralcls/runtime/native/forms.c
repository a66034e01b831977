/* Brings a text to its normal form. forms.py defines that, and is asked once for each
 * character. Only a text with a character that depends on its neighbours goes to Python
 * whole, so threads seldom wait for each other here. */
#include <string.h>

#include "tokens.h"

/* The `count` in `respellings` of a character that depends on its neighbours. */
#define NEEDS_CONTEXT UINT32_MAX

static inline bool is_plain(Char c) { return (c - ' ' <= '~' - ' ') & (c != '`'); }

static inline bool is_doubled(Char c, Char before) {
    return (c == before) & ((c == ' ') | (c == '\''));
}

static bool is_normal(const Char *text, size_t length) {
    if (!length)
        return true;
    int changes = !is_plain(text[0]) | (text[0] == ' ');
    for (size_t i = 1; i < length; i++) {
        changes |= !is_plain(text[i]);
        changes |= is_doubled(text[i], text[i - 1]);
    }
    return !changes;
}

/* Finds the place in `respelt` of what the character becomes. */
static int find_respelling(Tokenizer *t, Char c, Entry *found) {
    uint64_t key = extend_key(0, c) | 1;
    const Entry *known = map_find(&t->respellings, key);
    if (known) {
        *found = *known;
        return 0;
    }
    uint32_t first = (uint32_t)t->respelt.size;
    int stands_alone = t->rules->respell(c, t->rules->form, &t->respelt);
    CHECK(stands_alone);
    uint32_t count = (uint32_t)t->respelt.size - first;
    *found = (Entry){key, first, stands_alone ? count : NEEDS_CONTEXT};
    return map_set(&t->respellings, *found);
}

/* Appends a character, but two spaces make one, and two single quotes a double one. */
static inline size_t append(Char *normal, size_t size, Char c) {
    if (!is_doubled(c, size ? normal[size - 1] : ' '))
        normal[size++] = c;
    else if (c == '\'')
        normal[size - 1] = '"';
    return size;
}

/* Fills `normal`. Returns 0 if a character depends on its neighbours, and else 1. */
static int respell_text(Tokenizer *t) {
    const Char *text = t->text.items;
    size_t length = t->text.size, size = 0;
    CHECK(RESERVE(t->normal, length));
    for (size_t i = 0; i < length; i++) {
        if (is_plain(text[i])) {
            size = append(t->normal.items, size, text[i]);
            continue;
        }
        Entry piece;
        CHECK(find_respelling(t, text[i], &piece));
        if (piece.count == NEEDS_CONTEXT)
            return 0;
        CHECK(RESERVE(t->normal, size + piece.count + length - i));
        for (uint32_t j = 0; j < piece.count; j++)
            size = append(t->normal.items, size, t->respelt.items[piece.first + j]);
    }
    t->normal.size = size;
    return 1;
}

int normalize_text(Tokenizer *t) {
    if (is_normal(t->text.items, t->text.size))
        return 0;
    int is_done = respell_text(t);
    CHECK(is_done);
    if (!is_done) {
        t->normal.size = 0;
        CHECK(t->rules->normalize(t->text.items, t->text.size, t->rules->form,
                                  &t->normal));
    }
    Chars raw = t->text;
    t->text = t->normal;
    t->normal = raw;
    return t->text.size < MAX_TEXT_CHARS ? 0 : -1;
}

int chars_append(Chars *chars, Text text) {
    CHECK(RESERVE(*chars, chars->size + text.length));
    Char *restrict to = chars->items + chars->size;
    if (text.char_size == 1)
        for (size_t i = 0; i < text.length; i++)
            to[i] = ((const uint8_t *)text.data)[i];
    else if (text.char_size == 2)
        for (size_t i = 0; i < text.length; i++)
            to[i] = ((const uint16_t *)text.data)[i];
    else
        memcpy(to, text.data, text.length * sizeof(Char));
    chars->size += text.length;
    return 0;
}

#include <Python.h>

#include "tokens.h"

#include "affixes.h"

enum { MAX_CHUNKS = 1 << 17, MAX_PIECES = 1 << 19, MAX_SPELLINGS = 1 << 21 };
enum { MAX_RESPELLINGS = 1 << 15 };
/* A word's roles in the phrases. */
enum { BEGINS = 1, CONTINUES = 2, IS_WHOLE = 4 };

static int read_text(Chars *chars, Text text) {
    chars->size = 0;
    return chars_append(chars, text);
}

static inline bool is_space(Char c) {
    return c - '!' > '~' - '!' && (c == ' ' || Py_UNICODE_ISSPACE(c));
}

static int add_token(Tokenizer *t, Tokens *tokens, uint32_t start, uint32_t length) {
    const Char *chars = t->text.items + start;
    uint64_t key = chars_key(chars, length);
    const Entry *known = map_find(&t->word_numbers, key);
    uint32_t word = known ? known->first : (uint32_t)t->words.size;
    if (!known) {
        uint32_t first = (uint32_t)t->spellings.size;
        CHECK(RESERVE(t->spellings, (size_t)first + length));
        memcpy(t->spellings.items + first, chars, length * sizeof(Char));
        t->spellings.size += length;
        const Entry *roles = map_find(&t->rules->roles, key);
        APPEND(t->roles, (uint8_t)(roles ? roles->count : 0));
        APPEND(t->words, (Word){key, {first, first + length}});
        CHECK(map_set(&t->word_numbers, (Entry){key, word, 1}));
    }
    APPEND(*tokens, (Token){start, start + length, word});
    return 0;
}

static int add_new_chunk(Tokenizer *t, uint32_t start, uint32_t end, uint64_t key) {
    /* Most new chunks are one new word. */
    map_prefetch(&t->word_numbers, key);
    CHECK(split_chunk(t, t->text.items + start, end - start));
    Entry entry = {key, (uint32_t)t->pieces.size, (uint32_t)t->lengths.size};
    for (uint32_t i = 0, at = start; i < entry.count; at += t->lengths.items[i++]) {
        CHECK(add_token(t, &t->tokens, at, t->lengths.items[i]));
        Token token = t->tokens.items[t->tokens.size - 1];
        if (entry.count == 1)
            entry.first = token.word;
        else
            APPEND(t->pieces, (Token){at - start, token.end - start, token.word});
    }
    return map_set(&t->chunks, entry);
}

static inline int add_chunk(Tokenizer *t, uint32_t start, uint32_t end, uint64_t key) {
    const Entry *known = map_find(&t->chunks, key);
    if (!known)
        return add_new_chunk(t, start, end, key);
    if (known->count == 1) {
        APPEND(t->tokens, (Token){start, end, known->first});
        return 0;
    }
    for (uint32_t i = 0; i < known->count; i++) {
        Token piece = t->pieces.items[known->first + i];
        APPEND(t->tokens, (Token){start + piece.start, start + piece.end, piece.word});
    }
    return 0;
}

/* A run of white space is a chunk too, less the one space that may follow a word. */
static int add_chunks(Tokenizer *t) {
    enum { AHEAD = 32 };
    const Char *text = t->text.items;
    uint32_t length = (uint32_t)t->text.size;
    for (uint32_t at = 0; at < length;) {
        /* Some chunks are found before any is looked up, so that the reads overlap. */
        Span spans[AHEAD];
        uint64_t keys[AHEAD];
        size_t count = 0;
        for (; count < AHEAD && at < length; count++) {
            uint64_t key = 0;
            spans[count].start = at;
            bool is_blank = is_space(text[at]);
            for (; at < length && is_space(text[at]) == is_blank; at++)
                key = extend_key(key, text[at]);
            spans[count].end = at;
            keys[count] = key | 1;
            map_prefetch(&t->chunks, key);
            at += at < length && text[at] == ' ';
        }
        for (size_t i = 0; i < count; i++)
            CHECK(add_chunk(t, spans[i].start, spans[i].end, keys[i]));
    }
    return 0;
}

static int find_phrases(Tokenizer *t, const Token *tokens, size_t count) {
    t->found.size = 0;
    for (size_t first = 0; first < count; first++) {
        int own = t->roles.items[tokens[first].word];
        int next = first + 1 < count ? t->roles.items[tokens[first + 1].word] : 0;
        if (!((own & IS_WHOLE) | (own & BEGINS & !!(next & CONTINUES))))
            continue;
        uint64_t key = 0;
        for (size_t last = first; last < count; last++) {
            key = extend_key(key, t->words.items[tokens[last].word].key) | 1;
            const Entry *phrase = map_find(&t->rules->phrases, key);
            if (!phrase)
                break;
            if (phrase->count)
                CHECK(spans_append(&t->found, first, last + 1));
        }
    }
    return 0;
}

static int longest_then_first(const void *left, const void *right) {
    const Span *a = left, *b = right;
    int64_t longer = (int64_t)(b->end - b->start) - (a->end - a->start);
    int64_t order = longer ? longer : (int64_t)a->start - b->start;
    return (order > 0) - (order < 0);
}

/* Restores the special cases that the affixes or a space have cut up. */
static int merge_phrases(Tokenizer *t, size_t first) {
    size_t count = t->tokens.size - first;
    if (!count)
        return 0;
    const Token *tokens = t->tokens.items + first;
    CHECK(find_phrases(t, tokens, count));
    if (!t->found.size)
        return 0;
    qsort(t->found.items, t->found.size, sizeof(Span), longest_then_first);
    CHECK(RESERVE(t->marks, 2 * count));
    uint32_t *is_seen = t->marks.items, *ends = is_seen + count;
    memset(is_seen, 0, 2 * count * sizeof *is_seen);
    for (size_t i = 0; i < t->found.size; i++) {
        Span span = t->found.items[i];
        if (!is_seen[span.start] && !is_seen[span.end - 1])
            ends[span.start] = span.end;
        for (uint32_t j = span.start; j < span.end; j++)
            is_seen[j] = 1;
    }
    t->merged.size = 0;
    for (size_t i = 0; i < count;) {
        uint32_t at = tokens[i].start;
        const Entry *special =
            ends[i] ? find_special(t, t->text.items + at, tokens[ends[i] - 1].end - at)
                    : NULL;
        if (!special) {
            APPEND(t->merged, tokens[i]);
            i++;
            continue;
        }
        const uint32_t *lengths = t->rules->special_lengths.items + special->first;
        for (uint32_t j = 0; j < special->count; at += lengths[j++])
            CHECK(add_token(t, &t->merged, at, lengths[j]));
        i = ends[i];
    }
    t->tokens.size = first + t->merged.size;
    CHECK(RESERVE(t->tokens, t->tokens.size));
    memcpy(t->tokens.items + first, t->merged.items, t->merged.size * sizeof(Token));
    return 0;
}

int tokenizer_add_text(Tokenizer *t, Text text, bool normalizes) {
    size_t first = t->tokens.size;
    CHECK(read_text(&t->text, text));
    if (normalizes)
        CHECK(normalize_text(t));
    CHECK(add_chunks(t));
    return merge_phrases(t, first);
}

int tokenizer_add_word(Tokenizer *t, Text word) {
    CHECK(read_text(&t->text, word));
    return add_token(t, &t->tokens, 0, (uint32_t)word.length);
}

bool tokenizer_restart(Tokenizer *t, size_t max_words) {
    t->tokens.size = 0;
    if (t->respellings.size >= MAX_RESPELLINGS) {
        t->respelt.size = 0;
        map_clear(&t->respellings);
    }
    if (t->words.size < max_words && t->chunks.size < MAX_CHUNKS &&
        t->pieces.size < MAX_PIECES && t->spellings.size < MAX_SPELLINGS)
        return false;
    t->words.size = t->roles.size = t->spellings.size = t->pieces.size = 0;
    map_clear(&t->word_numbers);
    map_clear(&t->chunks);
    return true;
}

void tokenizer_free(Tokenizer *t) {
    Memory *arrays[] = {&t->tokens.memory, &t->words.memory,    &t->spellings.memory,
                        &t->pieces.memory, &t->text.memory,     &t->lengths.memory,
                        &t->marks.memory,  &t->suffixes.memory, &t->found.memory,
                        &t->merged.memory, &t->normal.memory,   &t->respelt.memory,
                        &t->roles.memory};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        memory_free(arrays[i]);
    map_free(&t->word_numbers);
    map_free(&t->chunks);
    map_free(&t->respellings);
}

int rules_add_special(Rules *rules, Text text, const uint32_t *lengths, size_t count) {
    Chars chars = {0};
    CHECK(read_text(&chars, text));
    Entry entry = {chars_key(chars.items, chars.size),
                   (uint32_t)rules->special_lengths.size, (uint32_t)count};
    memory_free(&chars.memory);
    for (size_t i = 0; i < count; i++)
        APPEND(rules->special_lengths, lengths[i]);
    if (text.length > rules->longest_special)
        rules->longest_special = text.length;
    return map_set(&rules->specials, entry);
}

int rules_add_phrase(Rules *rules, Tokenizer *t, Text text, bool always) {
    t->rules = rules;
    t->ignores_specials = true;
    t->tokens.size = 0;
    CHECK(read_text(&t->text, text));
    int is_needed = always ? 1 : may_be_split(t, t->text.items, t->text.size);
    if (is_needed <= 0)
        return is_needed;
    CHECK(add_chunks(t));
    uint64_t key = 0;
    for (size_t i = 0; i < t->tokens.size; i++) {
        uint64_t word = t->words.items[t->tokens.items[i].word].key;
        key = extend_key(key, word) | 1;
        bool is_whole = i + 1 == t->tokens.size;
        const Entry *known = map_find(&rules->roles, word);
        uint32_t role = i ? CONTINUES : is_whole ? IS_WHOLE : BEGINS;
        role |= known ? known->count : 0;
        CHECK(map_set(&rules->roles, (Entry){word, 0, role}));
        if (is_whole || !map_find(&rules->phrases, key))
            CHECK(map_set(&rules->phrases, (Entry){key, 0, is_whole}));
    }
    return 0;
}

void rules_free(Rules *rules) {
    map_free(&rules->specials);
    map_free(&rules->phrases);
    map_free(&rules->roles);
    memory_free(&rules->special_lengths.memory);
}

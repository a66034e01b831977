#include "affixes.h"

/* tokenizer.py has the same limits, and the reasons for them. */
enum { AFFIX_WINDOW = 64, MAX_MATCHED_CHARS = 2048 };

const Entry *find_special(const Tokenizer *t, const Char *text, size_t length) {
    if (t->ignores_specials || !length || length > t->rules->longest_special)
        return NULL;
    return map_find(&t->rules->specials, chars_key(text, length));
}

/* The length of the prefix or the suffix, or -1 on failure. */
static ptrdiff_t find_affix(Tokenizer *t, const Char *text, size_t length,
                            bool at_end) {
    const Pattern *pattern = at_end ? &t->rules->suffix : &t->rules->prefix;
    for (size_t window = AFFIX_WINDOW;; window *= 2) {
        size_t seen = length < window ? length : window;
        CHECK(pattern_find(pattern, at_end ? text + length - seen : text, seen,
                           &t->found));
        size_t size = t->found.size ? t->found.items->end - t->found.items->start : 0;
        if (seen == length || size <= window / 2)
            return (ptrdiff_t)size;
    }
}

static int matches(Tokenizer *t, const Pattern *pattern, const Char *text,
                   size_t length) {
    if (length > MAX_MATCHED_CHARS)
        return 0;
    CHECK(pattern_find(pattern, text, length, &t->found));
    return t->found.size > 0;
}

static int add_length(Integers *lengths, size_t length) {
    if (length)
        APPEND(*lengths, (uint32_t)length);
    return 0;
}

/* Takes affixes off both ends of `core`, until none is left or it must stay whole. */
static int strip_affixes(Tokenizer *t, const Char *chunk, Span *core) {
    while (core->start < core->end) {
        const Char *text = chunk + core->start;
        size_t length = core->end - core->start;
        if (find_special(t, text, length))
            break;
        ptrdiff_t prefix, suffix;
        CHECK(prefix = find_affix(t, text, length, false));
        CHECK(suffix = find_affix(t, text + prefix, length - (size_t)prefix, true));
        if (!prefix && !suffix)
            break;
        int is_whole = matches(t, &t->rules->token, text, length);
        if (is_whole)
            return is_whole;
        if (prefix && find_special(t, text + prefix, length - (size_t)prefix))
            suffix = 0;
        else if (suffix && find_special(t, text, length - (size_t)suffix))
            prefix = 0;
        CHECK(add_length(&t->lengths, (size_t)prefix));
        CHECK(add_length(&t->suffixes, (size_t)suffix));
        core->start += (uint32_t)prefix;
        core->end -= (uint32_t)suffix;
    }
    return 0;
}

static int split_core(Tokenizer *t, const Char *text, size_t length) {
    const Rules *rules = t->rules;
    const Entry *special = find_special(t, text, length);
    if (special) {
        for (uint32_t i = 0; i < special->count; i++)
            CHECK(add_length(&t->lengths,
                             rules->special_lengths.items[special->first + i]));
        return 0;
    }
    size_t first = t->lengths.size, start = 0;
    CHECK(pattern_find(&rules->infix, text, length, &t->found));
    for (size_t i = 0; i < t->found.size; i++) {
        Span infix = t->found.items[i];
        if (!infix.start)
            continue;
        CHECK(add_length(&t->lengths, infix.start - start));
        CHECK(add_length(&t->lengths, infix.end - infix.start));
        start = infix.end;
    }
    /* These two patterns are the slowest, and matter only if there is an infix. */
    int is_whole = start ? matches(t, &rules->token, text, length) : 0;
    if (start && !is_whole)
        is_whole = matches(t, &rules->url, text, length);
    CHECK(is_whole);
    if (is_whole) {
        t->lengths.size = first;
        start = 0;
    }
    return add_length(&t->lengths, length - start);
}

int split_chunk(Tokenizer *t, const Char *chunk, size_t length) {
    Span core = {0, (uint32_t)length};
    t->lengths.size = t->suffixes.size = 0;
    CHECK(strip_affixes(t, chunk, &core));
    CHECK(split_core(t, chunk + core.start, core.end - core.start));
    for (size_t i = t->suffixes.size; i--;)
        CHECK(add_length(&t->lengths, t->suffixes.items[i]));
    return 0;
}

int may_be_split(Tokenizer *t, const Char *text, size_t length) {
    for (size_t i = 0; i < length; i++)
        if (text[i] == ' ')
            return 1;
    ptrdiff_t prefix, suffix;
    CHECK(prefix = find_affix(t, text, length, false));
    CHECK(suffix = find_affix(t, text, length, true));
    CHECK(pattern_find(&t->rules->infix, text, length, &t->found));
    return prefix || suffix || t->found.size;
}

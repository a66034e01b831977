#include <Python.h>

#include "pattern.h"

/* programs.py has the same numbers, and describes each instruction. */
enum { FAIL, ACCEPT, ONE, RUN, EITHER, SWITCH, LOOK, BEGIN, END };
enum { DIGIT = 1, NOT_DIGIT = 2, SPACE = 4, NOT_SPACE = 8, WORD = 16, NOT_WORD = 32 };
enum { ASCII = 128 };

enum { NO_MATCH = -1, TOO_DEEP = -2, MAX_DEPTH = 500 };

typedef struct {
    uint32_t ascii[4];
    int32_t is_negated, categories, range_count;
} CharSet;

typedef struct {
    const int32_t *program;
    const Char *text;
    ptrdiff_t length;
} Subject;

static int categories_of(Char c) {
    return (Py_UNICODE_ISDECIMAL(c) ? DIGIT : NOT_DIGIT) |
           (Py_UNICODE_ISSPACE(c) ? SPACE : NOT_SPACE) |
           (Py_UNICODE_ISALNUM(c) ? WORD : NOT_WORD);
}

static inline bool contains(const CharSet *set, Char c) {
    if (c < ASCII)
        return set->ascii[c / 32] >> c % 32 & 1;
    const Span *ranges = (const Span *)(set + 1);
    int32_t low = 0, high = set->range_count;
    while (low < high) {
        int32_t middle = (low + high) / 2;
        if (ranges[middle].end <= c)
            low = middle + 1;
        else
            high = middle;
    }
    bool is_listed = (low < set->range_count && ranges[low].start <= c) ||
                     (set->categories && set->categories & categories_of(c));
    return is_listed != (bool)set->is_negated;
}

/* The end of the first match from `at` that reaches `min_end`, by backtracking. */
static ptrdiff_t match(const Subject *subject, int32_t address, ptrdiff_t at,
                       ptrdiff_t min_end, int depth) {
    const int32_t *program = subject->program;
    const Char *text = subject->text;
    ptrdiff_t left, end;
    if (depth > MAX_DEPTH)
        return TOO_DEEP;
    for (;;) {
        const int32_t *step = program + address;
        left = subject->length - at;
        switch (step[0]) {
        case ACCEPT:
            return at >= min_end ? at : NO_MATCH;
        case ONE:
            if (!left || !contains((const CharSet *)(program + step[2]), text[at++]))
                return NO_MATCH;
            break;
        case RUN: {
            const CharSet *set = (const CharSet *)(program + step[2]);
            ptrdiff_t count = 0;
            while (count < left && count < step[4] && contains(set, text[at + count]))
                count++;
            for (; count >= step[3]; count--) {
                end = match(subject, step[1], at + count, min_end, depth + 1);
                if (end != NO_MATCH)
                    return end;
            }
            return NO_MATCH;
        }
        case EITHER:
            if ((end = match(subject, step[2], at, min_end, depth + 1)) != NO_MATCH)
                return end;
            break;
        case SWITCH:
            address = !left              ? step[2 + ASCII]
                      : text[at] < ASCII ? step[2 + text[at]]
                                         : step[1];
            continue;
        case LOOK:
            end = NO_MATCH;
            if (at >= step[3])
                end = match(subject, step[2], at - step[3], 0, depth + 1);
            if (end == TOO_DEEP)
                return TOO_DEEP;
            if ((end != NO_MATCH) == (bool)step[4])
                return NO_MATCH;
            break;
        case BEGIN:
            if (at)
                return NO_MATCH;
            break;
        case END:
            if (left > 1 || (left && text[at] != '\n'))
                return NO_MATCH;
            break;
        default:
            return NO_MATCH;
        }
        address = step[1];
    }
}

/* Between most pairs of letters, no match can start. */
static inline bool may_open(const uint32_t *openings, Char before, Char c) {
    return (before | c) >= ASCII || openings[4 * c + before / 32] >> before % 32 & 1;
}

int spans_append(Spans *spans, size_t start, size_t end) {
    APPEND(*spans, (Span){(uint32_t)start, (uint32_t)end});
    return 0;
}

int pattern_find(const Pattern *pattern, const Char *text, size_t length,
                 Spans *found) {
    found->size = 0;
    if (!pattern->source)
        return 0;
    if (!pattern->program)
        return pattern->ask_python(pattern->source, text, length, found);
    Subject subject = {pattern->program, text, (ptrdiff_t)length};
    const uint32_t *openings = (const uint32_t *)pattern->program + pattern->openings;
    ptrdiff_t last =
        pattern->is_anchored || pattern->method == MATCH ? 0 : subject.length;
    for (ptrdiff_t at = 0, min_end = 0; at <= last;) {
        if (at && at < subject.length && !may_open(openings, text[at - 1], text[at])) {
            at++;
            continue;
        }
        ptrdiff_t end = match(&subject, pattern->entry, at, min_end, 0);
        if (end == TOO_DEEP) {
            found->size = 0;
            return pattern->ask_python(pattern->source, text, length, found);
        }
        if (end == NO_MATCH) {
            at++;
            continue;
        }
        CHECK(spans_append(found, (size_t)at, (size_t)end));
        if (pattern->method != FIND_ALL)
            break;
        /* After an empty match, another at the same place must not be empty. */
        min_end = end == at ? at + 1 : 0;
        at = end;
    }
    return 0;
}

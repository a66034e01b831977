/* Matches a tokenizer's regular expressions, as programs from programs.py. */
#ifndef NCLS_PATTERN_H
#define NCLS_PATTERN_H

#include "containers.h"

typedef enum { SEARCH, MATCH, FIND_ALL } Method;

typedef struct {
    /* NULL where only Python's `re` can match the pattern. */
    const int32_t *program;
    int32_t entry, openings;
    bool is_anchored;
    Method method;
    /* The same pattern for `ask_python`, or NULL if the tokenizer has none. */
    void *source;
    int (*ask_python)(void *source, const Char *text, size_t length, Spans *found);
} Pattern;

/* Replaces `found` by the matches that `re` would give. */
int pattern_find(const Pattern *pattern, const Char *text, size_t length, Spans *found);

int spans_append(Spans *spans, size_t start, size_t end);

#endif

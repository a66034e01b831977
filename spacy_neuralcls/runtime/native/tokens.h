/* spaCy's tokenization. tokenizer.py has the same algorithm in Python. */
#ifndef NCLS_TOKENS_H
#define NCLS_TOKENS_H

#include "pattern.h"

/* A Python string's own storage, with `char_size` bytes for each character. */
typedef struct {
    const void *data;
    size_t length;
    int char_size;
} Text;

typedef struct {
    Pattern prefix, suffix, infix, token, url;
    /* From a special case's text to its tokens' lengths in `special_lengths`. */
    Map specials;
    Integers special_lengths;
    size_t longest_special;
    /* Each beginning of the tokens that the affixes alone make of a special case.
     * The `count` of a whole one is 1. */
    Map phrases;
} Rules;

typedef struct {
    uint32_t start, end, word;
} Token;
typedef ARRAY(Token) Tokens;

typedef struct {
    uint64_t key;
    /* Its characters' place in `spellings`. */
    Span spelling;
    bool begins_phrase;
} Word;

/* One thread's state. It numbers words from 0, in the order that it meets them. */
typedef struct {
    const Rules *rules;
    bool ignores_specials;
    Tokens tokens;
    ARRAY(Word) words;
    Chars spellings;
    Map word_numbers;
    /* From a chunk between spaces to its tokens in `pieces` or, if there is only
     * one, to its word. */
    Map chunks;
    Tokens pieces;
    /* Scratch. */
    Chars text;
    Integers lengths, suffixes, marks;
    Spans found;
    Tokens merged;
} Tokenizer;

int rules_add_special(Rules *rules, Text text, const uint32_t *lengths, size_t count);
/* Call it for each special case. Unless `always`, one without affixes is skipped. */
int rules_add_phrase(Rules *rules, Tokenizer *scratch, Text text, bool always);
void rules_free(Rules *rules);

/* Each appends to `tokens`: those of a text, or one that is a whole word. */
int tokenizer_add_text(Tokenizer *tokenizer, Text text);
int tokenizer_add_word(Tokenizer *tokenizer, Text word);
/* Empties `tokens`. With too many words or chunks, it forgets all and returns true. */
bool tokenizer_restart(Tokenizer *tokenizer, size_t max_words);
void tokenizer_free(Tokenizer *tokenizer);

#endif

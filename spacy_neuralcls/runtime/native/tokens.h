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

/* Positions in a text, and in a group of texts, have 32 bits. */
enum { MAX_TEXT_CHARS = 1 << 30 };

typedef struct {
    Pattern prefix, suffix, infix, token, url;
    /* From a special case's text to its tokens' lengths in `special_lengths`. */
    Map specials;
    Integers special_lengths;
    size_t longest_special;
    /* Each beginning of the tokens that the affixes alone make of a special case.
     * The `count` of a whole one is 1. */
    Map phrases;
    /* From a word's key to its roles in those phrases, as the `count`. */
    Map roles;
    /* The version of the normal form, and forms.py's functions of these names. Both
     * append their result. `respell` returns whether it has one. */
    int form;
    int (*respell)(Char c, int form, Chars *normal);
    int (*normalize)(const Char *text, size_t length, int form, Chars *normal);
} Rules;

typedef struct {
    uint32_t start, end, word;
} Token;
typedef ARRAY(Token) Tokens;

typedef struct {
    uint64_t key;
    /* Its characters' place in `spellings`. */
    Span spelling;
} Word;

/* One thread's state. It numbers words from 0, in the order that it meets them. */
typedef struct {
    const Rules *rules;
    bool ignores_specials;
    Tokens tokens;
    ARRAY(Word) words;
    /* Each word's roles. Every token reads them, so they lie close together. */
    ARRAY(uint8_t) roles;
    Chars spellings;
    Map word_numbers;
    /* From a chunk between spaces to its tokens in `pieces` or, if there is only
     * one, to its word. */
    Map chunks;
    Tokens pieces;
    /* From a character to its normal form in `respelt`. */
    Map respellings;
    Chars respelt;
    /* Scratch. */
    Chars text, normal;
    Integers lengths, suffixes, marks;
    Spans found;
    Tokens merged;
} Tokenizer;

int rules_add_special(Rules *rules, Text text, const uint32_t *lengths, size_t count);
/* Call it for each special case. Unless `always`, one without affixes is skipped. */
int rules_add_phrase(Rules *rules, Tokenizer *scratch, Text text, bool always);
void rules_free(Rules *rules);

/* Each appends to `tokens`: those of a text, or one that is a whole word. */
int tokenizer_add_text(Tokenizer *tokenizer, Text text, bool normalizes);
int tokenizer_add_word(Tokenizer *tokenizer, Text word);
/* Empties `tokens`. With too many words or chunks, it forgets all and returns true. */
bool tokenizer_restart(Tokenizer *tokenizer, size_t max_words);
void tokenizer_free(Tokenizer *tokenizer);

/* forms.c. The first replaces the tokenizer's `text`. */
int normalize_text(Tokenizer *tokenizer);
int chars_append(Chars *chars, Text text);

#endif

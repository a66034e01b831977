/* Splits one chunk at its prefixes, suffixes and infixes. */
#ifndef NCLS_AFFIXES_H
#define NCLS_AFFIXES_H

#include "tokens.h"

/* Replaces the tokenizer's `lengths` by those of the chunk's tokens. */
int split_chunk(Tokenizer *tokenizer, const Char *chunk, size_t length);
/* 1 if the text has an affix or a space, and otherwise 0. */
int may_be_split(Tokenizer *tokenizer, const Char *text, size_t length);
const Entry *find_special(const Tokenizer *tokenizer, const Char *text, size_t length);

#endif

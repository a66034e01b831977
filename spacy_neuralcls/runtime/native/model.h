/* A model's weights as the C code reads them, and one thread's memory for it.
 * parts.py has checked every shape and index. */
#ifndef NCLS_MODEL_H
#define NCLS_MODEL_H

#include "kernels.h"
#include "tokens.h"

/* Sorted keys that end in the largest value. The first key whose high bits are at
 * least `b` is at `starts[b]`. */
typedef struct {
    const void *keys;
    const uint32_t *starts;
    int shift;
    uint32_t count;
} Index;

typedef struct {
    /* Of 64-bit keys. `rows` has each key's row in `table`. */
    Index index;
    const uint32_t *rows;
    Table table;
    float scale;
    bool is_normalized, by_lower;
} Vectors;

enum { WORD_BAG, NGRAM_BAG, FORM_BAG, PAIR_BAG };
enum { FORM_FEATURES = 4 };

/* A vector goes to the first of `width` columns, and `table`'s rows to the last. */
typedef struct {
    size_t width;
    const float *bias, *bag_weights;
    Table table;
    const uint32_t *ngram_sizes;
    size_t ngram_size_count;
    bool has_pairs, has_vectors;
    Vectors vectors;
} Embedding;

/* An LSTM if it has directions, and otherwise a convolution. */
typedef struct {
    Matrix input;
    size_t width, direction_count;
    Direction directions[2];
    Convolution convolution;
    bool is_residual;
} Layer;

typedef struct {
    Matrix matrix;
    Activation activation;
} Dense;

typedef struct {
    Embedding embedding;
    const Layer *layers;
    const Dense *head;
    size_t layer_count, head_count;
    /* KEEP_SUM stands for the mean. With KEEP_ALL there is no head. */
    Keeping pooling;
    /* The widths of a token's last state, and of the network's result. */
    size_t state_width, output_width;
    /* The values of four bytes that any kernel needs as scratch. */
    size_t scratch_size;
} Network;

typedef struct {
    /* Of 32-bit keys, each with the row of its position. */
    Index index;
    const float *idf, *scales;
    Table weights;
} NgramBlock;

typedef struct {
    NgramBlock words, chars;
    const float *bias;
    size_t labels;
    bool by_word;
} Ngrams;

typedef struct {
    const Kernels *kernels;
    /* From a string's hash to the number that spaCy has for it instead. */
    Map symbols;
    /* Either may be NULL. */
    const Network *network;
    const Ngrams *ngrams;
    /* Python's `str.lower`. It writes at most three characters for each. */
    ptrdiff_t (*lower)(const Char *word, size_t length, Char *lowered);
} Model;

#define NO_ROW UINT32_MAX

typedef struct {
    uint64_t lower_key;
    /* Its row among the n-gram model's words, and those of its characters or, if it
     * counts by word, the row of their sum. */
    uint32_t ngram_row, char_sum;
    Span char_rows;
} Features;

/* Zeroed, with the tokenizer's rules set, it is ready for one model. */
typedef struct {
    Tokenizer tokenizer;
    /* For each of the tokenizer's words. Its row is its embedding or, where the
     * word alone decides them, its products with the first layer. */
    ARRAY(Features) features;
    Numbers word_rows;
    Integers char_rows;
    /* For each distinct lower-case word: the direction of its characters' n-grams
     * times their weights, and the length of those n-grams. */
    Numbers char_sums, char_lengths;
    Map char_sum_rows;
    /* For each n-gram. They are all 0 between texts. */
    Integers counts;
    /* Scratch. */
    Chars lowered;
    ARRAY(uint8_t) utf8;
    Integers rows, table_rows, ends;
    ARRAY(const float *) pointers;
    Numbers sum, weights, states[2], products, vectors[2], scratch;
} Workspace;

/* hashes.c. It appends to the workspace's `table_rows` and `char_rows`. */
typedef struct {
    uint64_t lower_key, vector_key;
    Span table_rows, char_keys;
} Hashes;
int hash_word(const Model *model, Workspace *workspace, Word word, Hashes *hashes);

/* words.c */
bool caches_products(const Network *network);
size_t word_row_width(const Network *network);
/* Works out the features and the row of each word that is new to the workspace. */
int learn_words(const Model *model, Workspace *workspace);

/* network.c. Texts end at `ends` among the workspace's tokens. */
int run_network(const Model *model, Workspace *workspace, float *output);

/* ngrams.c */
/* Appends to the workspace's `char_sums` and `char_lengths`. */
int sum_char_rows(const Model *model, Workspace *workspace, const uint32_t *rows, size_t count);
int score_ngrams(const Model *model, Workspace *workspace, const Token *tokens,
                 size_t length, float *scores);

/* engine.c. With `word_counts`, the inputs are words, and each text has so many.
 * `outputs` gets a row for each text or token, and `scores` one for each text. */
int run_model(const Model *model, Workspace *workspace, const Text *inputs,
              const uint32_t *word_counts, size_t texts, float *outputs, float *scores);
/* Leaves just this text's tokens in the workspace's tokenizer. */
int split_text(const Model *model, Workspace *workspace, Text text);
void workspace_free(Workspace *workspace);

/* Saved weights depend on these two, as in features.py. */
#define NGRAM_KEY(hash) ((uint32_t)(hash) & 0xFFFFFF)
static inline uint64_t pair_key(const Workspace *w, const Token *tokens, size_t i) {
    const Features *words = w->features.items;
    uint64_t previous = i ? words[tokens[i - 1].word].lower_key : 1;
    return previous * 0x9E3779B97F4A7C15u + words[tokens[i].word].lower_key;
}

static inline uint32_t find_ngram(const Index *index, uint32_t key) {
    const uint32_t *keys = index->keys;
    uint32_t at = index->starts[key >> index->shift];
    /* Nearly every search ends within two steps, and these take no branch. */
    at += keys[at] < key;
    at += keys[at] < key;
    while (keys[at] < key)
        at++;
    return at | (0 - (uint32_t)(keys[at] != key));
}

static inline uint32_t row_of(const Table *table, uint64_t hash) {
    /* Division is slow, and the usual number of rows needs none. */
    size_t last = table->rows - 1;
    return (uint32_t)(table->rows & last ? hash % table->rows : hash & last);
}

static inline void prefetch_row(const Table *table, uint32_t row) {
    size_t bytes = table->width * (table->codes ? 1 : sizeof(float));
    const char *start = table->codes ? (const char *)table->codes : (const char *)table->floats;
    PREFETCH(start + row * bytes);
    PREFETCH(start + row * bytes + bytes - 1);
}

#endif

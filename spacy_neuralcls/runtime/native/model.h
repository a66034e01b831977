/* A model's weights as the C code reads them, and one thread's memory for it.
 * parts.py has checked every shape and index. */
#ifndef NCLS_MODEL_H
#define NCLS_MODEL_H

#include "kernels.h"
#include "tokens.h"

/* For sorted keys that end in the largest value. The first key that is at least
 * `b << shift` is at `starts[b]`. */
typedef struct {
    const uint32_t *starts;
    int shift;
} Index;

typedef struct {
    Index index;
    const uint64_t *keys;
    /* Each key's row in `table`, and NO_ROW for the last. */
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

/* An n-gram's record is this, and then its weights, so one cache line can hold all. */
typedef struct {
    uint32_t key;
    float idf;
} NgramHead;
enum { HEAD_FLOATS = sizeof(NgramHead) / sizeof(float) };

typedef struct {
    uint32_t label;
    float value;
} SparseWeight;

typedef struct {
    Index index;
    const char *records;
    size_t record_size;
    /* Its rows lie within the records. If they are sparse, it gives only the shape. */
    Table weights;
    const float *scales;
    /* NULL unless sparse. A row's weights run from its start to the next row's. */
    const uint32_t *starts;
    const SparseWeight *sparse;
} NgramBlock;

/* Weights on the TF-IDF sum of a text's word vectors. `idf` has one for each key. */
typedef struct {
    Vectors vectors;
    const float *idf;
    Matrix weights;
    /* For each label, the vectors' scale. */
    const float *scales;
} VectorBlock;

typedef struct {
    NgramBlock words, chars;
    VectorBlock vectors;
    const float *bias;
    size_t labels;
    bool by_word, has_vectors;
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

/* early_exit.py explains these. `bias` has one for each label. */
typedef struct {
    float glance_weight, ngram_weight, ngram_share, margin;
    const float *bias;
} EarlyExit;

/* One call's work. With `word_counts`, the inputs are words, and each text has so many.
 * `outputs` gets a row for each text or token, and `scores` one for each text. */
typedef struct {
    const Text *inputs;
    const uint32_t *word_counts;
    size_t texts;
    bool normalizes;
    /* NULL if every text goes through the network. */
    const EarlyExit *exit;
    float *outputs, *scores;
} Batch;

#define NO_ROW UINT32_MAX

typedef struct {
    uint64_t lower_key;
    /* Its row among the n-gram model's words, its lower case's among the workspace's
     * records, and the rows of its characters unless a record has their sum. */
    uint32_t ngram_row, record;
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
    /* The first words' states when each is read alone. Only an exit adds to them. */
    ARRAY(uint8_t) lone_states;
    /* Two records for each distinct lower-case word, laid out as an n-gram's. The
     * first has the sum of its characters' n-grams' weights, over their length, which
     * stands for the IDF. The second has its IDF and its vector's scores. */
    Numbers char_sums, vector_scores;
    Map records;
    /* Where each text of the group ends among the tokens, and those texts that the
     * network has yet to answer. */
    Integers ends, waiting;
    /* Scratch. */
    Chars lowered;
    ARRAY(uint8_t) utf8;
    Integers rows, table_rows, slots, counts;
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

/* network.c. It writes the rows of the workspace's `waiting` texts. */
int run_network(const Model *model, Workspace *workspace, float *output);
/* Runs the head on `count` rows that are `stride` apart in the first of `vectors`. */
int run_head(const Model *model, Workspace *workspace, size_t count, size_t stride,
             Table *logits);

/* early_exit.c */
size_t lone_state_size(const Network *network);
/* Writes each text's estimate to `outputs`. Only the unsure are left `waiting`. */
int exit_early(const Model *model, Workspace *workspace, const EarlyExit *exit,
               const float *scores, float *outputs);

/* ngrams.c */
/* Replaces each key by its row, or by NO_ROW. */
void find_ngrams(const NgramBlock *block, uint32_t *keys, size_t count);
/* Writes a word's record in the workspace's `char_sums`. */
int sum_char_rows(const Model *model, Workspace *workspace, uint32_t word,
                  const uint32_t *rows, size_t count);
/* Writes `count` records of `vector_scores`, from `first` on. `places` has each word's
 * place among the vectors' keys, or NO_ROW. */
int score_vectors(const Model *model, Workspace *workspace, size_t first,
                  const uint32_t *places, size_t count);
int score_ngrams(const Model *model, Workspace *workspace, float *scores);

/* engine.c */
int run_model(const Model *model, Workspace *workspace, Batch batch);
/* Leaves just this text's tokens in the workspace's tokenizer. */
int split_text(const Model *model, Workspace *workspace, Text text);
void workspace_free(Workspace *workspace);

static inline Span text_span(const Workspace *w, size_t text) {
    return (Span){text ? w->ends.items[text - 1] : 0, w->ends.items[text]};
}

/* Saved weights depend on these two, as in features.py. */
#define NGRAM_KEY(hash) ((uint32_t)(hash) & 0xFFFFFF)
static inline uint64_t pair_key(const Workspace *w, const Token *tokens, size_t i) {
    const Features *words = w->features.items;
    uint64_t previous = i ? words[tokens[i - 1].word].lower_key : 1;
    return previous * 0x9E3779B97F4A7C15u + words[tokens[i].word].lower_key;
}

static inline const NgramHead *ngram_head(const NgramBlock *block, uint32_t row) {
    return (const NgramHead *)(block->records + row * block->record_size);
}

/* Whether the workspace keeps records of the lower-case words. */
static inline bool keeps_records(const Ngrams *ngrams) {
    return ngrams && (ngrams->by_word || ngrams->has_vectors);
}

static inline uint32_t row_of(const Table *table, uint64_t hash) {
    /* Division is slow, and the usual number of rows needs none. */
    size_t last = table->rows - 1;
    return (uint32_t)(table->rows & last ? hash % table->rows : hash & last);
}

static inline void prefetch_row(const Table *table, uint32_t row) {
    if (table->codes)
        PREFETCH(table->codes + row * table->stride);
    else
        PREFETCH(table->floats + row * table->stride);
}

#endif

/* From texts to outputs, a group of texts at a time. */
#include "model.h"

/* Within a group each stage runs for all the texts, and so finds its tables cached. */
enum { GROUP_TOKENS = 2048, GROUP_TEXTS = 192 };
/* Past either limit, the workspace forgets its words before the next group. */
enum { MAX_WORDS = 1 << 16, MAX_ROW_BYTES = 64 << 20 };

static size_t word_limit(const Model *model) {
    const Network *network = model->network;
    size_t width = 0;
    if (network)
        width = word_row_width(network) + lone_state_size(network) / sizeof(float);
    const Ngrams *ngrams = model->ngrams;
    if (ngrams)
        width += (size_t)(ngrams->by_word + ngrams->has_vectors) *
                 ngrams->chars.weights.width;
    size_t words = MAX_ROW_BYTES / (sizeof(float) * (width + 1));
    return words < MAX_WORDS ? words : MAX_WORDS;
}

static int prepare(const Model *model, Workspace *w) {
    /* Arrays that may stay empty still need an address. */
    CHECK(RESERVE(w->tokenizer.tokens, 1));
    if (model->ngrams)
        CHECK(RESERVE(w->sum, model->ngrams->words.weights.width));
    if (!model->network)
        return 0;
    CHECK(RESERVE(w->scratch, model->network->scratch_size));
    /* Pages are taken only as they fill, and the rows then seldom have to move. */
    size_t words = word_limit(model) + GROUP_TOKENS;
    return RESERVE(w->word_rows, words * word_row_width(model->network));
}

static void start_group(const Model *model, Workspace *w) {
    if (tokenizer_restart(&w->tokenizer, word_limit(model))) {
        w->features.size = w->char_rows.size = w->lone_states.size = 0;
        map_clear(&w->records);
    }
    w->ends.size = w->waiting.size = 0;
}

/* Splits the next texts, and takes them off the batch. */
static int read_group(Workspace *w, Batch *batch) {
    Tokenizer *t = &w->tokenizer;
    for (; batch->texts && w->ends.size < GROUP_TEXTS && t->tokens.size < GROUP_TOKENS;
         batch->texts--) {
        if (!batch->word_counts)
            CHECK(tokenizer_add_text(t, *batch->inputs++, batch->normalizes));
        else
            for (uint32_t words = *batch->word_counts++; words; words--)
                CHECK(tokenizer_add_word(t, *batch->inputs++));
        APPEND(w->waiting, (uint32_t)w->ends.size);
        APPEND(w->ends, (uint32_t)t->tokens.size);
    }
    return 0;
}

static int run_group(const Model *model, Workspace *w, const Batch *batch) {
    CHECK(learn_words(model, w));
    if (model->ngrams)
        CHECK(score_ngrams(model, w, batch->scores));
    if (batch->exit)
        CHECK(exit_early(model, w, batch->exit, batch->scores, batch->outputs));
    return model->network ? run_network(model, w, batch->outputs) : 0;
}

int run_model(const Model *model, Workspace *w, Batch batch) {
    CHECK(prepare(model, w));
    while (batch.texts) {
        start_group(model, w);
        CHECK(read_group(w, &batch));
        CHECK(run_group(model, w, &batch));
        if (model->network) {
            bool per_token = model->network->pooling == KEEP_ALL;
            size_t rows = per_token ? w->tokenizer.tokens.size : w->ends.size;
            batch.outputs += rows * model->network->output_width;
        }
        if (model->ngrams)
            batch.scores += w->ends.size * model->ngrams->labels;
    }
    return 0;
}

int split_text(const Model *model, Workspace *w, Text text) {
    start_group(model, w);
    return tokenizer_add_text(&w->tokenizer, text, false);
}

void workspace_free(Workspace *w) {
    Memory *arrays[] = {
        &w->features.memory,  &w->word_rows.memory,   &w->char_rows.memory,
        &w->counts.memory,    &w->lowered.memory,     &w->utf8.memory,
        &w->rows.memory,      &w->ends.memory,        &w->pointers.memory,
        &w->sum.memory,       &w->weights.memory,     &w->states[0].memory,
        &w->states[1].memory, &w->vectors[0].memory,  &w->vectors[1].memory,
        &w->products.memory,  &w->scratch.memory,     &w->char_sums.memory,
        &w->slots.memory,     &w->table_rows.memory,  &w->vector_scores.memory,
        &w->waiting.memory,   &w->lone_states.memory,
    };
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        memory_free(arrays[i]);
    map_free(&w->records);
    tokenizer_free(&w->tokenizer);
}

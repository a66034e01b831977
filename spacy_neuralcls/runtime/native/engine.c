/* From texts to outputs, a group of texts at a time. */
#include "model.h"

/* Within a group each stage runs for all the texts, and so finds its tables cached. */
enum { GROUP_TOKENS = 2048, GROUP_TEXTS = 192 };
/* Past either limit, the workspace forgets its words before the next group. */
enum { MAX_WORDS = 1 << 16, MAX_ROW_BYTES = 64 << 20 };

static size_t word_limit(const Model *model) {
    size_t width = model->network ? word_row_width(model->network) : 0;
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
        w->features.size = w->char_rows.size = 0;
        map_clear(&w->records);
    }
    w->ends.size = 0;
}

static int run_group(const Model *model, Workspace *w, float *outputs, float *scores) {
    CHECK(learn_words(model, w));
    if (model->network)
        CHECK(run_network(model, w, outputs));
    return model->ngrams ? score_ngrams(model, w, scores) : 0;
}

int run_model(const Model *model, Workspace *w, const Text *inputs,
              const uint32_t *word_counts, size_t texts, float *outputs,
              float *scores) {
    Tokenizer *tokenizer = &w->tokenizer;
    CHECK(prepare(model, w));
    for (size_t text = 0; text < texts;) {
        start_group(model, w);
        for (; text < texts && w->ends.size < GROUP_TEXTS &&
               tokenizer->tokens.size < GROUP_TOKENS;
             text++) {
            if (!word_counts)
                CHECK(tokenizer_add_text(tokenizer, *inputs++));
            for (uint32_t i = 0; word_counts && i < word_counts[text]; i++)
                CHECK(tokenizer_add_word(tokenizer, *inputs++));
            APPEND(w->ends, (uint32_t)tokenizer->tokens.size);
        }
        CHECK(run_group(model, w, outputs, scores));
        if (model->network) {
            bool per_token = model->network->pooling == KEEP_ALL;
            size_t rows = per_token ? tokenizer->tokens.size : w->ends.size;
            outputs += rows * model->network->output_width;
        }
        if (model->ngrams)
            scores += w->ends.size * model->ngrams->labels;
    }
    return 0;
}

int split_text(const Model *model, Workspace *w, Text text) {
    start_group(model, w);
    return tokenizer_add_text(&w->tokenizer, text);
}

void workspace_free(Workspace *w) {
    Memory *arrays[] = {
        &w->features.memory,  &w->word_rows.memory,  &w->char_rows.memory,
        &w->counts.memory,    &w->lowered.memory,    &w->utf8.memory,
        &w->rows.memory,      &w->ends.memory,       &w->pointers.memory,
        &w->sum.memory,       &w->weights.memory,    &w->states[0].memory,
        &w->states[1].memory, &w->vectors[0].memory, &w->vectors[1].memory,
        &w->products.memory,  &w->scratch.memory,    &w->char_sums.memory,
        &w->slots.memory,     &w->table_rows.memory, &w->vector_scores.memory,
    };
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++)
        memory_free(arrays[i]);
    map_free(&w->records);
    tokenizer_free(&w->tokenizer);
}

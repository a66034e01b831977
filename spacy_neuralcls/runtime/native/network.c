/* A network's forward pass: the layers a text at a time, and then the head. */
#include <math.h>
#include <string.h>

#include "model.h"

static void point_at_rows(Workspace *w, const float *rows, size_t width,
                          size_t length) {
    for (size_t i = 0; i < length; i++)
        w->pointers.items[i] = rows + i * width;
}

/* Writes the row of each token's pair to the workspace's `rows`. */
static int find_pairs(const Table *table, Workspace *w, const Token *tokens,
                      size_t length) {
    CHECK(RESERVE(w->rows, length));
    for (size_t i = 0; i < length; i++)
        prefetch_row(table, w->rows.items[i] = row_of(table, pair_key(w, tokens, i)));
    return 0;
}

/* The sum of the tokens' embeddings is that of their words' and their pairs' rows. */
static int sum_embeddings(const Model *model, Workspace *w, const Token *tokens,
                          size_t length, float *sum) {
    const Embedding *e = &model->network->embedding;
    if (e->has_pairs)
        CHECK(find_pairs(&e->table, w, tokens, length));
    CHECK(RESERVE(w->table_rows, length));
    for (size_t i = 0; i < length; i++)
        w->table_rows.items[i] = tokens[i].word;
    Table words = {w->features.size, e->width, e->width, w->word_rows.items, NULL};
    model->kernels->add_rows(&words, w->table_rows.items, NULL, length, 1, sum);
    if (e->has_pairs)
        model->kernels->add_rows(&e->table, w->rows.items, NULL, length,
                                 e->bag_weights[PAIR_BAG],
                                 sum + e->width - e->table.width);
    return 0;
}

/* Writes each token's embedding, with its pair's row, to the first of the states. */
static int add_pairs(const Model *model, Workspace *w, const Token *tokens,
                     size_t length) {
    const Embedding *e = &model->network->embedding;
    CHECK(RESERVE(w->states[0], length * e->width));
    CHECK(find_pairs(&e->table, w, tokens, length));
    for (size_t i = 0; i < length; i++) {
        float *x = w->states[0].items + i * e->width;
        memcpy(x, w->pointers.items[i], e->width * sizeof(float));
        model->kernels->add_rows(&e->table, w->rows.items + i, NULL, 1,
                                 e->bag_weights[PAIR_BAG],
                                 x + e->width - e->table.width);
    }
    point_at_rows(w, w->states[0].items, e->width, length);
    return 0;
}

static int run_layers(const Model *model, Workspace *w, const Token *tokens,
                      size_t length, Sink result) {
    const Network *network = model->network;
    const Kernels *kernels = model->kernels;
    size_t row_width = word_row_width(network);
    CHECK(RESERVE(w->pointers, length));
    const float **rows = w->pointers.items;
    for (size_t i = 0; i < length; i++)
        PREFETCH(rows[i] = w->word_rows.items + tokens[i].word * row_width);
    if (network->embedding.has_pairs)
        CHECK(add_pairs(model, w, tokens, length));
    if (!network->layer_count)
        kernels->keep(rows, length, result);
    for (size_t depth = 0; depth < network->layer_count; depth++) {
        const Layer *layer = &network->layers[depth];
        const Matrix *input = &layer->input;
        const float *x = w->states[depth % 2].items;
        if (depth || !caches_products(network)) {
            CHECK(RESERVE(w->products, length * input->outputs));
            kernels->multiply(input, x, input->inputs, length, w->products.items,
                              w->scratch.items);
            point_at_rows(w, w->products.items, output_stride(input), length);
        }
        Sink sink = result;
        if (depth + 1 < network->layer_count) {
            Numbers *next = &w->states[(depth + 1) % 2];
            CHECK(RESERVE(*next, length * layer->width));
            sink = (Sink){next->items, layer->width, KEEP_ALL};
        }
        for (size_t i = 0; i < layer->direction_count; i++)
            kernels->recur(&layer->directions[i], rows, length, sink, w->scratch.items);
        if (!layer->direction_count)
            kernels->convolve(&layer->convolution, rows, layer->is_residual ? x : NULL,
                              length, sink, w->scratch.items);
    }
    return 0;
}

static int pool_text(const Model *model, Workspace *w, const Token *tokens,
                     size_t length, float *vector) {
    Sink sink = {vector, model->network->state_width, model->network->pooling};
    float start = length && sink.keeping == KEEP_MAX ? -INFINITY : 0;
    for (size_t i = 0; i < sink.width; i++)
        vector[i] = start;
    if (!length)
        return 0;
    if (sink.keeping == KEEP_SUM && !model->network->layer_count)
        CHECK(sum_embeddings(model, w, tokens, length, vector));
    else
        CHECK(run_layers(model, w, tokens, length, sink));
    for (size_t i = 0; sink.keeping == KEEP_SUM && i < sink.width; i++)
        vector[i] /= (float)length;
    return 0;
}

int run_head(const Model *model, Workspace *w, size_t count, size_t stride,
             Table *logits) {
    const Network *network = model->network;
    for (size_t depth = 0; depth < network->head_count; depth++) {
        const Dense *dense = &network->head[depth];
        Numbers *next = &w->vectors[(depth + 1) % 2];
        CHECK(RESERVE(*next, count * dense->matrix.outputs));
        model->kernels->multiply(&dense->matrix, w->vectors[depth % 2].items, stride,
                                 count, next->items, w->scratch.items);
        stride = dense->matrix.outputs;
        model->kernels->activate(dense->activation, next->items, count * stride);
    }
    const float *rows = w->vectors[network->head_count % 2].items;
    *logits = (Table){count, network->output_width, stride, rows, NULL};
    return 0;
}

int run_network(const Model *model, Workspace *w, float *output) {
    const Network *network = model->network;
    size_t width = network->state_width, count = w->waiting.size;
    CHECK(RESERVE(w->vectors[0], count * width));
    for (size_t i = 0; i < count; i++) {
        Span own = text_span(w, w->waiting.items[i]);
        const Token *tokens = w->tokenizer.tokens.items + own.start;
        size_t length = own.end - own.start;
        if (network->pooling != KEEP_ALL)
            CHECK(pool_text(model, w, tokens, length, w->vectors[0].items + i * width));
        else if (length)
            CHECK(run_layers(model, w, tokens, length,
                             (Sink){output + own.start * width, width, KEEP_ALL}));
    }
    if (network->pooling == KEEP_ALL)
        return 0;
    Table logits;
    CHECK(run_head(model, w, count, width, &logits));
    /* A text without tokens gives zeros to the last layer. */
    const float *empty = network->head[network->head_count - 1].matrix.bias;
    for (size_t i = 0; i < count; i++) {
        Span own = text_span(w, w->waiting.items[i]);
        memcpy(output + w->waiting.items[i] * logits.width,
               own.start == own.end ? empty : logits.floats + i * logits.stride,
               logits.width * sizeof(float));
    }
    return 0;
}

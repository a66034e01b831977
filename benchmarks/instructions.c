/* Runs a set of kernels on the shapes of the default network, for instructions.py.
 * Its arguments are the set's name, and how many tokens and new words to take. */
#include <stdlib.h>
#include <string.h>

#include "kernels.h"

enum { WIDTH = 64, GATES = 4 * WIDTH, MOST = 64, WORD_ROWS = 16 };

/* The portable kernels read two bytes a weight. Only they depend on the values. */
static int16_t codes[2 * GATES * WIDTH];
static int32_t offsets[2 * GATES];
static float numbers[2 * GATES], state[WIDTH], scratch[8 * GATES];
static float embeddings[MOST * WIDTH], products[MOST * GATES];
static uint32_t rows[WORD_ROWS];

static void read_tokens(const Kernels *kernels, size_t count) {
    /* With these gates, no state rounds to zero. */
    int16_t gates[GATES];
    const float *tokens[MOST];
    for (size_t i = 0; i < GATES; i++)
        gates[i] = 1024;
    for (size_t i = 0; i < MOST; i++)
        tokens[i] = (const float *)gates;
    Matrix matrix = {WIDTH,   GATES,   NULL, (int8_t *)codes,
                     offsets, numbers, NULL, false};
    for (int is_backward = 0; is_backward < 2; is_backward++)
        kernels->recur(&(Direction){matrix, 0, 0, is_backward}, tokens, count,
                       (Sink){state, WIDTH, KEEP_MAX}, scratch);
}

static void learn_words(const Kernels *kernels, size_t count) {
    int8_t ones[WIDTH];
    memset(ones, 1, sizeof ones);
    Table table = {1, WIDTH, WIDTH, NULL, ones};
    for (size_t i = 0; i < count; i++)
        kernels->add_rows(&table, rows, NULL, WORD_ROWS, 1, embeddings + i * WIDTH);
    Matrix matrix = {WIDTH,   2 * GATES, NULL,    (int8_t *)codes,
                     offsets, numbers,   numbers, true};
    kernels->multiply(&matrix, embeddings, WIDTH, count, products, scratch);
}

int main(int count, char **arguments) {
    const Kernels *sets[MAX_KERNEL_SETS];
    for (size_t i = 0, found = find_kernels(sets); count == 4 && i < found; i++)
        if (!strcmp(sets[i]->name, arguments[1])) {
            read_tokens(sets[i], strtoul(arguments[2], NULL, 10));
            learn_words(sets[i], strtoul(arguments[3], NULL, 10));
            return 0;
        }
    return 1;
}

/* From nested phrases to the depth of each node of one binary tree. */
#include <stdlib.h>

#include "trees.h"

/* The phrases that are open. Each has its parent's `first`, its end, and then the cuts
 * between its children so far. `first` is where the innermost one's cuts begin. */
typedef struct {
    int64_t *items;
    size_t size, first;
    int64_t *changes;
} Stack;

static int outer_first(const void *a, const void *b) {
    const Bounds *x = a, *y = b;
    if (x->start != y->start)
        return x->start < y->start ? -1 : 1;
    return (x->end < y->end) - (x->end > y->end);
}

static void join_balanced(const int64_t *cuts, size_t children, int64_t *changes) {
    if (children < 2)
        return;
    changes[2 * cuts[0]]++;
    changes[2 * cuts[children] - 1]--;
    size_t left = (children + 1) / 2;
    join_balanced(cuts, left, changes);
    join_balanced(cuts + left, children - left, changes);
}

static int64_t open_end(const Stack *stack) { return stack->items[stack->first - 1]; }

/* Each word up to `end` is a child of its own. */
static void add_words(Stack *stack, int64_t end) {
    for (int64_t cut = stack->items[stack->size - 1]; cut < end;)
        stack->items[stack->size++] = ++cut;
}

static void open_phrase(Stack *stack, int64_t start, int64_t end) {
    stack->items[stack->size++] = (int64_t)stack->first;
    stack->items[stack->size++] = end;
    stack->first = stack->size;
    stack->items[stack->size++] = start;
}

/* Its end becomes a cut of its parent. */
static void close_phrase(Stack *stack) {
    int64_t end = open_end(stack);
    add_words(stack, end);
    join_balanced(stack->items + stack->first, stack->size - stack->first - 1,
                  stack->changes);
    stack->size = stack->first - 2;
    stack->first = (size_t)stack->items[stack->size];
    stack->items[stack->size++] = end;
}

bool find_depths(int64_t size, Bounds *phrases, size_t count, int64_t *items,
                 int64_t *depths) {
    Stack stack = {items, 0, 0, depths};
    qsort(phrases, count, sizeof *phrases, outer_first);
    open_phrase(&stack, 0, size);
    for (size_t i = 0; i < count; i++) {
        int64_t start = phrases[i].start, end = phrases[i].end;
        if (start < 0 || end > size)
            return false;
        if (end <= start || end - start == 1)
            continue;
        while (open_end(&stack) <= start)
            close_phrase(&stack);
        if (end > open_end(&stack))
            return false;
        if (start == items[stack.first] && end == open_end(&stack))
            continue;
        add_words(&stack, start);
        open_phrase(&stack, start, end);
    }
    while (stack.first)
        close_phrase(&stack);
    int64_t depth = 0;
    for (int64_t i = 0; i < 2 * size; i++) {
        depth += depths[i];
        /* An inner node covers its own position too. */
        depths[i] = depth - i % 2;
    }
    return true;
}

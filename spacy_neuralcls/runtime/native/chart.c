/* A score for every span of a sentence, and CKY over such scores. */
#include "trees.h"

static size_t span_index(size_t start, size_t end) {
    return (end - 1) * end / 2 + start;
}

void score_spans(const Kernels *kernels, const float *edges, const float *sizes,
                 size_t size_count, const float *weights, size_t width, size_t length,
                 float *scores) {
    for (size_t end = 1; end <= length; end++)
        for (size_t start = 0; start < end; start++) {
            size_t size = end - start < size_count ? end - start : size_count;
            *scores++ = kernels->score_span(edges + 2 * start * width,
                                            edges + (2 * end + 1) * width,
                                            sizes + (size - 1) * width, weights, width);
        }
}

/* The totals are held twice, so that both children's lie along a row. */
typedef struct {
    float *by_start, *by_end;
    size_t stride;
} Chart;

static size_t best_cut(Chart chart, size_t start, size_t end, float *total) {
    const float *left = chart.by_start + start * chart.stride;
    const float *right = chart.by_end + end * chart.stride;
    size_t best = start + 1;
    float highest = left[best] + right[best];
    for (size_t cut = start + 2; cut < end; cut++)
        if (left[cut] + right[cut] > highest) {
            highest = left[cut] + right[cut];
            best = cut;
        }
    *total = highest;
    return best;
}

/* It recurses into the shorter child, so the call stack stays shallow. */
static void mark(Chart chart, size_t start, size_t end, uint8_t *is_chosen) {
    while (true) {
        is_chosen[span_index(start, end)] = 1;
        if (end - start == 1)
            return;
        float total;
        size_t cut = best_cut(chart, start, end, &total);
        if (cut - start < end - cut) {
            mark(chart, start, cut, is_chosen);
            start = cut;
        } else {
            mark(chart, cut, end, is_chosen);
            end = cut;
        }
    }
}

void mark_best_tree(const float *scores, size_t length, float *totals,
                    uint8_t *is_chosen) {
    size_t stride = length + 1;
    Chart chart = {totals, totals + stride * stride, stride};
    for (size_t end = 1; end <= length; end++)
        for (size_t start = end; start--;) {
            float total = 0;
            if (end - start > 1)
                best_cut(chart, start, end, &total);
            total += scores[span_index(start, end)];
            chart.by_start[start * stride + end] = total;
            chart.by_end[end * stride + start] = total;
        }
    mark(chart, 0, length, is_chosen);
}

/* The AVX2 kernels' rate of int8 multiply-adds, as shares of the processor's peak.
 * The peak is the same two instructions in registers, with nothing loaded. */
#include <stdio.h>
#include <time.h>

#include "kernels_avx2.c"

enum { UNITS = 64, GATES = 4 * UNITS, TOKENS = 20, CALLS = 2000, ROUNDS = 101 };

static _Alignas(64) int8_t codes[GATES * UNITS];
static _Alignas(64) float scales[GATES], row[GATES], state[UNITS], scratch[4 * GATES];
static _Alignas(64) int32_t offsets[GATES], sums[GATES];
static _Alignas(64) uint8_t bytes[UNITS];

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* As many multiply-adds as one product of the matrix. */
TARGET static void run_in_registers(void) {
#define PAIR(n) \
    "vpmaddubsw %%ymm14, %%ymm15, %%ymm13; vpaddw %%ymm13, %%ymm" #n ", %%ymm" #n ";"
    for (int i = 0; i < GATES * UNITS / (8 * 32); i++)
        __asm__ volatile(PAIR(0) PAIR(1) PAIR(2) PAIR(3) PAIR(4) PAIR(5) PAIR(6)
                             PAIR(7)::
                                 : "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",
                                   "xmm6", "xmm7", "xmm13");
}

TARGET __attribute__((noinline)) static void run_product(const Matrix *matrix) {
    multiply_codes(matrix, 0, GATES, bytes, sums);
}

int main(void) {
    /* Pages that were never written share one address, which defeats AMD's cache. */
    memset(codes, 1, sizeof codes);
    Direction direction = {
        {UNITS, GATES, NULL, codes, offsets, scales, row, false}, 0, 0, false};
    const float *products[TOKENS];
    for (int i = 0; i < TOKENS; i++)
        products[i] = row;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int i = 0; i < CALLS; i++)
            run_in_registers();
        double peak = now() - start;
        start = now();
        for (int i = 0; i < CALLS; i++) {
            run_product(&direction.recurrent);
            __asm__ volatile("" ::"r"(sums), "r"(codes), "r"(bytes) : "memory");
        }
        double product = now() - start;
        start = now();
        /* A text's first step has no product. */
        int texts = CALLS / (TOKENS - 1);
        for (int i = 0; i < texts; i++)
            KERNELS.recur(&direction, products, TOKENS, (Sink){state, UNITS, KEEP_MAX},
                          scratch);
        double whole = (now() - start) * CALLS / (texts * (TOKENS - 1));
        printf("%f %f\n", peak / product, peak / whole);
    }
    return 0;
}

/* Kernels for any processor. Compilers vectorise its loops over 16-bit integers.
 * They are less sure to keep sums in vector registers, so GCC and Clang get those as
 * their generic vectors, which they turn into whatever instructions there are. */
#include <string.h>

#include "kernels.h"

#define NAME "portable"
#define KERNELS PORTABLE_KERNELS
#define TARGET

#ifdef __GNUC__
enum { LANES = 4 };
typedef float Floats __attribute__((vector_size(16)));
typedef int32_t Words __attribute__((vector_size(16)));
/* Sums of products, which may wrap around on their way. */
typedef uint16_t Sums __attribute__((vector_size(16)));

#define PRODUCT(value, weights) ((value) * (weights))
#define CHOOSE(condition, a, b) \
    (Floats)(((condition) & (Words)(a)) | (~(condition) & (Words)(b)))

static inline Floats load_sums(const int32_t *x) {
    Words words;
    memcpy(&words, x, sizeof words);
    return __builtin_convertvector(words, Floats);
}

/* Widening bytes would not vectorise. Each lane masks its own byte of the four, and
 * scales it down. The low three have 128 added, to be positive. */
static inline Floats load_codes(const int8_t *x) {
    int32_t four;
    memcpy(&four, x, sizeof four);
    Words bytes = (four ^ 0x808080) & (Words){0xFF, 0xFF00, 0xFF0000, ~0xFFFFFF};
    Floats places = {1, 0x1p-8f, 0x1p-16f, 0x1p-24f}, added = {128, 128, 128, 0};
    return __builtin_convertvector(bytes, Floats) * places - added;
}

/* Stores the low 16 bits of each lane of two vectors. */
static inline void store_low_bits(int16_t *to, const Floats both[2]) {
    int32_t __attribute__((vector_size(32))) words;
    memcpy(&words, both, sizeof words);
    Sums low_bits = __builtin_convertvector(words, Sums);
    memcpy(to, &low_bits, sizeof low_bits);
}
#else
enum { LANES = 1 };
typedef float Floats;
typedef uint16_t Sums;

#define PRODUCT(value, weights) (Sums)((uint32_t)(value) * (weights))
#define CHOOSE(condition, a, b) ((condition) ? (a) : (b))
static inline Floats load_sums(const int32_t *x) { return (float)*x; }
static inline Floats load_codes(const int8_t *x) { return *x; }

static inline void store_low_bits(int16_t *to, const Floats both[2]) {
    for (int i = 0; i < 2; i++)
        memcpy(to + i, both + i, sizeof *to);
}
#endif

static inline Floats load(const float *x) {
    Floats floats;
    memcpy(&floats, x, sizeof floats);
    return floats;
}
static inline void store(float *to, Floats x) { memcpy(to, &x, sizeof x); }
static inline Floats splat(float x) { return x - (Floats){0}; }
static inline Floats plus(Floats a, Floats b) { return a + b; }
static inline Floats times(Floats a, Floats b) { return a * b; }
static inline Floats over(Floats a, Floats b) { return a / b; }
static inline Floats multiply_add(Floats a, Floats b, Floats c) { return a * b + c; }
static inline Floats lower_of(Floats a, Floats b) { return CHOOSE(a < b, a, b); }
static inline Floats higher_of(Floats a, Floats b) { return CHOOSE(a > b, a, b); }

static ALWAYS_INLINE void store_rounded(int16_t *to, Floats low, Floats high) {
    /* A float of this size has no fraction, and its low bits are the integer's. */
    const Floats rounder = splat(12582912);
    Floats both[] = {low, high};
    for (int i = 0; i < 2; i++)
        both[i] =
            higher_of(lower_of(both[i], splat(INT16_MAX)), splat(INT16_MIN)) + rounder;
    store_low_bits(to, both);
}

enum { SHORT_LANES = 1 };
typedef int16_t Shorts;

static inline Shorts load_shorts(const int16_t *x) { return *x; }
static inline void store_shorts(int16_t *to, Shorts x) { *to = x; }
static inline void store_bytes(uint8_t *to, Shorts x) { *to = (uint8_t)x; }
static inline Shorts splat_short(int x) { return (Shorts)x; }
static inline Shorts lower_short(Shorts a, Shorts b) { return a < b ? a : b; }
static inline Shorts higher_short(Shorts a, Shorts b) { return a > b ? a : b; }
static inline Shorts shift_right(Shorts x, int bits) {
    return (Shorts)((uint16_t)x >> bits);
}

static inline Shorts with_sign(Shorts x, Shorts sign) {
    Shorts ones = sign >> 15;
    return (Shorts)((x ^ ones) - ones);
}

/* The product's two halves each take one instruction, with no wider lanes. */
static inline Shorts multiply_shorts(Shorts a, Shorts b) {
    Shorts high = (Shorts)(a * b >> 16);
    uint16_t low = (uint16_t)((uint32_t)(uint16_t)a * (uint16_t)b);
    return (Shorts)(2 * high + (((low >> 14) + 1) >> 1));
}

static inline Shorts add_shorts(Shorts a, Shorts b) {
    Shorts least = (Shorts)(INT16_MIN - lower_short(b, 0));
    Shorts most = (Shorts)(INT16_MAX - higher_short(b, 0));
    return (Shorts)(lower_short(higher_short(a, least), most) + b);
}

/* A table would not vectorise. Each knot adds a ramp that levels off there, whose
 * slope is what the curve loses at that knot. */
static ALWAYS_INLINE Shorts tanh_magnitude(Shorts x) {
    static const int16_t RISES[] = {TANH_RISES};
    x = higher_short(x, -TANH_END);
    Shorts size = higher_short(x, (Shorts)-x);
    uint16_t sum = 0;
    for (int knot = 1; knot < 16; knot++)
        sum += (uint16_t)((RISES[knot - 1] - RISES[knot]) *
                          lower_short(size, (Shorts)(256 * knot)));
    return (Shorts)sum;
}

/* An input that is not zero, and where its weights start within a block. */
typedef struct {
    uint16_t value, line;
} Term;

/* Adds the terms' products to one panel's sums. They are bounded to fit in 16 bits. */
static ALWAYS_INLINE void add_terms(const Term *terms, size_t count,
                                    const int16_t *weights, int32_t *restrict sums) {
    enum {
        SUM_LANES = sizeof(Sums) / sizeof(int16_t),
        VECTORS = INT8_PANEL / SUM_LANES
    };
    Sums lanes[VECTORS] = {0};
    for (const Term *term = terms; term < terms + count; term++) {
        const int16_t *line = weights + term->line;
        for (int v = 0; v < VECTORS; v++, line += SUM_LANES) {
            Sums some;
            memcpy(&some, line, sizeof some);
            lanes[v] += PRODUCT(term->value, some);
        }
    }
    int16_t totals[INT8_PANEL];
    for (int v = 0; v < VECTORS; v++)
        memcpy(totals + v * SUM_LANES, &lanes[v], sizeof(Sums));
    for (int i = 0; i < INT8_PANEL; i++)
        sums[i] += totals[i];
}

/* Many of an LSTM's states round to zero, and those inputs are skipped. */
static void multiply_codes(const Matrix *m, size_t first, size_t count,
                           const uint8_t *bytes, int32_t *sums) {
    size_t inputs = padded_inputs(m);
    const int16_t *weights = (const int16_t *)m->codes + first * inputs;
    memset(sums, 0, count * sizeof *sums);
    for (size_t block = 0; block < inputs; block += INT8_BLOCK)
        /* The bound is on every other pair of a block's inputs. */
        for (int start = 0; start < 4; start += 2) {
            Term terms[INT8_BLOCK / 2];
            size_t size = 0;
            for (int pair = start; pair < INT8_BLOCK; pair += 4)
                for (int i = pair; i < pair + 2; i++) {
                    uint16_t value = (uint16_t)(bytes[block + i] - INPUT_ZERO);
                    terms[size] = (Term){value, (uint16_t)(i * INT8_PANEL)};
                    size += value != 0;
                }
            for (size_t done = 0; done < count; done += INT8_PANEL)
                add_terms(terms, size, weights + done * inputs + block * INT8_PANEL,
                          sums + done);
        }
}

#include "kernels_shared.h"

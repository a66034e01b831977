/* Plain C, in loops that compilers vectorise for any processor. */
#include "kernels.h"

#define NAME "portable"
#define TARGET

enum { LANES = 1 };
typedef float Floats;

static inline Floats load(const float *x) { return *x; }
static inline Floats load_codes(const int8_t *x) { return *x; }
static inline Floats load_sums(const int32_t *x) { return (float)*x; }
static inline void store(float *to, Floats x) { *to = x; }
static inline Floats splat(float x) { return x; }
static inline Floats multiply_add(Floats a, Floats b, Floats c) { return a * b + c; }
static inline Floats lower_of(Floats a, Floats b) { return a < b ? a : b; }
static inline Floats higher_of(Floats a, Floats b) { return a > b ? a : b; }

enum { SHORT_LANES = 1 };
typedef int32_t Shorts;

static inline Shorts load_shorts(const int16_t *x) { return *x; }
static inline void store_shorts(int16_t *to, Shorts x) { *to = (int16_t)x; }
static inline void store_bytes(uint8_t *to, Shorts x) { *to = (uint8_t)x; }
static inline Shorts splat_short(int x) { return x; }
static inline Shorts higher_short(Shorts a, Shorts b) { return a > b ? a : b; }
static inline Shorts with_sign(Shorts x, Shorts sign) { return sign < 0 ? -x : x; }
static inline Shorts shift_right(Shorts x, int bits) { return x >> bits; }
static inline Shorts multiply_shorts(Shorts a, Shorts b) {
    return (a * b + (1 << 14)) >> 15;
}

static inline Shorts add_shorts(Shorts a, Shorts b) {
    return higher_short(INT16_MIN, a + b < INT16_MAX ? a + b : INT16_MAX);
}

static inline Shorts tanh_magnitude(Shorts x) {
    static const int32_t STARTS[] = {TANH_STARTS}, RISES[] = {TANH_RISES};
    int32_t size = higher_short(x, -x);
    size = size < TANH_END ? size : TANH_END;
    return 256 * STARTS[size >> 8] + RISES[size >> 8] * (size & 255);
}

static inline Shorts round_to_short(float x) {
    /* Floats of this size have no bits left for a fraction. */
    const float rounder = 12582912;
    float shifted = higher_of(lower_of(x, INT16_MAX), INT16_MIN) + rounder;
    return (Shorts)(shifted - rounder);
}
#define TO_SHORTS(floats_at, index) round_to_short(floats_at(index))

static void multiply_codes(const Matrix *m, const uint8_t *bytes, int32_t *sums) {
    /* Eight outputs at a time, by four inputs each. */
    enum { STRIP = 32, GROUPS = INT8_BLOCK / 4, LINE = 4 * INT8_PANEL };
    size_t blocks = (m->inputs + INT8_BLOCK - 1) / INT8_BLOCK;
    for (size_t i = 0; i < m->outputs; i++)
        sums[i] = m->offsets[i];
    for (size_t block = 0; block < blocks; block++) {
        int16_t inputs[GROUPS][STRIP];
        for (int group = 0; group < GROUPS; group++)
            for (int i = 0; i < STRIP; i += 4)
                for (int j = 0; j < 4; j++)
                    inputs[group][i + j] = bytes[block * INT8_BLOCK + 4 * group + j];
        for (size_t output = 0; output < m->outputs; output += STRIP / 4) {
            const int8_t *codes =
                m->codes + output % INT8_PANEL * 4 +
                (output / INT8_PANEL * blocks + block) * GROUPS * LINE;
            /* The weights are bounded so that a block's sums fit in 16 bits. */
            int16_t lanes[STRIP] = {0};
            for (int group = 0; group < GROUPS; group++)
                for (int i = 0; i < STRIP; i++)
                    lanes[i] += (int16_t)(inputs[group][i] * codes[group * LINE + i]);
            for (int i = 0; i < STRIP / 4; i++)
                sums[output + i] += lanes[4 * i] + lanes[4 * i + 1] + lanes[4 * i + 2] +
                                    lanes[4 * i + 3];
        }
    }
}

#include "kernels_shared.h"

const Kernels *portable_kernels(void) { return &KERNELS; }

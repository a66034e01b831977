#include "kernels.h"

#ifdef HAS_X86_KERNELS
#include <immintrin.h>
#include <string.h>

#define NAME "avx2"
#define TARGET __attribute__((target("avx2,fma")))

enum { LANES = 8 };
typedef __m256 Floats;

#define load _mm256_loadu_ps
#define load_integers(x) _mm256_loadu_si256((const __m256i *)(x))
#define load_codes(x) \
    _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)(x))))
#define load_sums(x) _mm256_cvtepi32_ps(load_integers(x))
#define store _mm256_storeu_ps
#define splat _mm256_set1_ps
#define multiply_add _mm256_fmadd_ps
#define lower_of _mm256_min_ps
#define higher_of _mm256_max_ps

/* The weights are bounded so that a block's sums fit in 16 bits. Widening once a
 * block, and not after each product, nearly halves the multiplications. */
TARGET static void multiply_codes(const Matrix *m, const uint8_t *bytes, int32_t *sums) {
    enum { VECTORS = INT8_PANEL / LANES };
    const int8_t *codes = m->codes;
    for (size_t output = 0; output < m->outputs; output += INT8_PANEL) {
        const int32_t *earlier = m->offsets + output;
        for (size_t block = 0; block < m->inputs; block += INT8_BLOCK) {
            __m256i lanes[VECTORS];
            for (int v = 0; v < VECTORS; v++)
                lanes[v] = _mm256_setzero_si256();
            /* Unrolled, the sums no longer stay in registers. */
#pragma GCC unroll 1
            for (int input = 0; input < INT8_BLOCK; input += 4, codes += 4 * INT8_PANEL) {
                int32_t four;
                memcpy(&four, bytes + block + input, sizeof four);
                __m256i x = _mm256_set1_epi32(four);
                for (int v = 0; v < VECTORS; v++) {
                    __m256i pairs = _mm256_maddubs_epi16(x, load_integers(codes + 32 * v));
                    lanes[v] = _mm256_adds_epi16(lanes[v], pairs);
                }
            }
            for (int v = 0; v < VECTORS; v++) {
                __m256i wide = _mm256_madd_epi16(lanes[v], _mm256_set1_epi16(1));
                wide = _mm256_add_epi32(wide, load_integers(earlier + v * LANES));
                _mm256_storeu_si256((__m256i *)(sums + output + v * LANES), wide);
            }
            earlier = sums + output;
        }
    }
}

#include "kernels_shared.h"

const Kernels *avx2_kernels(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &KERNELS : NULL;
}
#else
const Kernels *avx2_kernels(void) { return NULL; }
#endif

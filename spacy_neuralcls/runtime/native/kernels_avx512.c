#include "kernels.h"

#ifdef HAS_X86_KERNELS
#include <string.h>

/* The tests emulate the instructions where the processor lacks them. */
#ifdef EMULATE_AVX512
#define TARGET
#define SUPPORTS(feature) true
#else
#include <immintrin.h>
#define TARGET __attribute__((target("avx512f,avx512bw,avx512vl,avx512vnni")))
#define SUPPORTS __builtin_cpu_supports
#endif

#define NAME "avx512"

enum { LANES = 16 };
typedef __m512 Floats;

#define load _mm512_loadu_ps
#define load_codes(x) \
    _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)(x))))
#define load_sums(x) _mm512_cvtepi32_ps(_mm512_loadu_si512(x))
#define store _mm512_storeu_ps
#define splat _mm512_set1_ps
#define multiply_add _mm512_fmadd_ps
#define lower_of _mm512_min_ps
#define higher_of _mm512_max_ps

TARGET static void multiply_codes(const Matrix *m, const uint8_t *bytes, int32_t *sums) {
    /* Two sets of sums take turns, to cover the latency of the dot product. */
    enum { VECTORS = INT8_PANEL / LANES, SETS = 2 };
    size_t inputs = (m->inputs + INT8_BLOCK - 1) / INT8_BLOCK * INT8_BLOCK;
    const int8_t *codes = m->codes;
    for (size_t output = 0; output < m->outputs; output += INT8_PANEL) {
        __m512i lanes[SETS][VECTORS];
        for (int v = 0; v < VECTORS; v++) {
            lanes[0][v] = _mm512_loadu_si512(m->offsets + output + v * LANES);
            lanes[1][v] = _mm512_setzero_si512();
        }
        for (size_t input = 0; input < inputs; input += 4 * SETS)
            for (int set = 0; set < SETS; set++, codes += 4 * INT8_PANEL) {
                int32_t four;
                memcpy(&four, bytes + input + 4 * set, sizeof four);
                __m512i x = _mm512_set1_epi32(four);
                for (int v = 0; v < VECTORS; v++) {
                    __m512i weights = _mm512_loadu_si512(codes + 64 * v);
                    lanes[set][v] = _mm512_dpbusd_epi32(lanes[set][v], x, weights);
                }
            }
        for (int v = 0; v < VECTORS; v++)
            _mm512_storeu_si512(sums + output + v * LANES,
                                _mm512_add_epi32(lanes[0][v], lanes[1][v]));
    }
}

#include "kernels_shared.h"

const Kernels *avx512_kernels(void) {
    bool is_supported = SUPPORTS("avx512f") && SUPPORTS("avx512bw") &&
                        SUPPORTS("avx512vl") && SUPPORTS("avx512vnni");
    return is_supported ? &KERNELS : NULL;
}
#else
const Kernels *avx512_kernels(void) { return NULL; }
#endif

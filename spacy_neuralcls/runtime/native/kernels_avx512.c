/* AVX-512 with VNNI. */
#include "kernels.h"

#ifdef HAS_X86_KERNELS
#include <string.h>

/* The tests emulate the instructions where the processor lacks them. */
#ifdef EMULATE_AVX512
#include <emulated_avx512.h>
#define TARGET
#else
#include <immintrin.h>
#define TARGET USING("avx512f,avx512bw,avx512vl,avx512vnni")
#endif

#define NAME "avx512"
#define KERNELS AVX512_KERNELS

enum { LANES = 16 };
typedef __m512 Floats;

#define load _mm512_loadu_ps
#define load_codes(x) \
    _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)(x))))
#define load_sums(x) _mm512_cvtepi32_ps(_mm512_loadu_si512(x))
#define store _mm512_storeu_ps
#define splat _mm512_set1_ps
#define plus _mm512_add_ps
#define times _mm512_mul_ps
#define over _mm512_div_ps
#define multiply_add _mm512_fmadd_ps
#define lower_of _mm512_min_ps
#define higher_of _mm512_max_ps

enum { SHORT_LANES = 32 };
typedef __m512i Shorts;

#define load_shorts _mm512_loadu_si512
#define store_shorts _mm512_storeu_si512
#define store_bytes(to, x) _mm256_storeu_si256((__m256i *)(to), _mm512_cvtepi16_epi8(x))
#define splat_short _mm512_set1_epi16
#define higher_short _mm512_max_epi16
#define add_shorts _mm512_adds_epi16
#define shift_right _mm512_srli_epi16
#define multiply_shorts _mm512_mulhrs_epi16

TARGET static ALWAYS_INLINE void store_rounded(int16_t *to, Floats low, Floats high) {
    /* Packing works within quarters, so the eighths must be put back in order. */
    Shorts packed =
        _mm512_packs_epi32(_mm512_cvtps_epi32(low), _mm512_cvtps_epi32(high));
    __m512i order = _mm512_set_epi64(7, 5, 3, 1, 6, 4, 2, 0);
    store_shorts(to, _mm512_permutexvar_epi64(order, packed));
}

TARGET static ALWAYS_INLINE Shorts with_sign(Shorts x, Shorts sign) {
    Shorts ones = _mm512_srai_epi16(sign, 15);
    return _mm512_sub_epi16(_mm512_xor_si512(x, ones), ones);
}

TARGET static ALWAYS_INLINE Shorts tanh_magnitude(Shorts x) {
    static const uint16_t STARTS[SHORT_LANES] = {TANH_STARTS};
    static const uint16_t RISES[SHORT_LANES] = {TANH_RISES};
    Shorts size = _mm512_min_epu16(_mm512_abs_epi16(x), splat_short(TANH_END));
    Shorts line = shift_right(size, 8),
           along = _mm512_and_si512(size, splat_short(255));
    Shorts start =
        _mm512_permutexvar_epi16(line, _mm512_slli_epi16(load_shorts(STARTS), 8));
    Shorts rise = _mm512_permutexvar_epi16(line, load_shorts(RISES));
    return _mm512_add_epi16(start, _mm512_mullo_epi16(rise, along));
}

TARGET static void multiply_codes(const Matrix *m, size_t first, size_t count,
                                  const uint8_t *bytes, int32_t *sums) {
    /* Two sets of sums take turns, to cover the latency of the dot product. */
    enum { VECTORS = INT8_PANEL / LANES, SETS = 2 };
    size_t inputs = padded_inputs(m);
    const int8_t *codes = panel_codes(m, first);
    for (size_t done = 0; done < count; done += INT8_PANEL) {
        __m512i lanes[SETS][VECTORS];
        for (int v = 0; v < VECTORS; v++) {
            lanes[0][v] = _mm512_loadu_si512(m->offsets + first + done + v * LANES);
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
            _mm512_storeu_si512(sums + done + v * LANES,
                                _mm512_add_epi32(lanes[0][v], lanes[1][v]));
    }
}

#include "kernels_shared.h"
#endif

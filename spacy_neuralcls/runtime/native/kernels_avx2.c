/* AVX2 with FMA. */
#include "kernels.h"

#ifdef HAS_X86_KERNELS
#include <immintrin.h>
#include <string.h>

#define NAME "avx2"
#define KERNELS AVX2_KERNELS
#define TARGET USING("avx2,fma")

enum { LANES = 8 };
typedef __m256 Floats;

#define load _mm256_loadu_ps
#define load_integers(x) _mm256_loadu_si256((const __m256i *)(x))
#define load_codes(x) \
    _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)(x))))
#define load_sums(x) _mm256_cvtepi32_ps(load_integers(x))
#define store _mm256_storeu_ps
#define splat _mm256_set1_ps
#define plus _mm256_add_ps
#define times _mm256_mul_ps
#define over _mm256_div_ps
#define multiply_add _mm256_fmadd_ps
#define lower_of _mm256_min_ps
#define higher_of _mm256_max_ps

enum { SHORT_LANES = 16 };
typedef __m256i Shorts;

#define load_shorts load_integers
#define store_shorts(to, x) _mm256_storeu_si256((__m256i *)(to), x)
#define splat_short _mm256_set1_epi16
#define higher_short _mm256_max_epi16
#define with_sign _mm256_sign_epi16
#define add_shorts _mm256_adds_epi16
#define shift_right _mm256_srli_epi16
#define multiply_shorts _mm256_mulhrs_epi16
/* Packing works within halves, so the quarters must be put back in order. */
#define in_order(x) _mm256_permute4x64_epi64(x, 0xD8)

TARGET static ALWAYS_INLINE void store_rounded(int16_t *to, Floats low, Floats high) {
    Shorts packed =
        _mm256_packs_epi32(_mm256_cvtps_epi32(low), _mm256_cvtps_epi32(high));
    store_shorts(to, in_order(packed));
}

TARGET static ALWAYS_INLINE void store_bytes(uint8_t *to, Shorts x) {
    _mm_storeu_si128((__m128i *)to,
                     _mm256_castsi256_si128(in_order(_mm256_packus_epi16(x, x))));
}

TARGET static ALWAYS_INLINE Shorts tanh_magnitude(Shorts x) {
    static const uint8_t STARTS[] = {TANH_STARTS, TANH_STARTS};
    static const uint8_t RISES[] = {TANH_RISES, TANH_RISES};
    Shorts size = _mm256_min_epu16(_mm256_abs_epi16(x), splat_short(TANH_END));
    /* The high byte chooses the line. The low one is marked, to look up a zero. */
    Shorts line = _mm256_or_si256(size, splat_short(0x80));
    Shorts rise = _mm256_shuffle_epi8(load_integers(RISES), line);
    return _mm256_add_epi16(_mm256_shuffle_epi8(load_integers(STARTS), line),
                            _mm256_mulhi_epu16(rise, _mm256_slli_epi16(size, 8)));
}

#ifdef __GNUC__
/* Without this, GCC copies each sum in every turn of a loop, or regroups and spills. */
#define KEEP_IN_REGISTER(x) __asm__("" : "+x"(x))
#else
#define KEEP_IN_REGISTER(x) (void)(x)
#endif

/* The weights are bounded so that a block's sums fit in 16 bits. Widening once a
 * block, and not after each product, nearly halves the multiplications. */
TARGET static ALWAYS_INLINE void multiply_codes(const Matrix *m, size_t first,
                                                size_t count, const uint8_t *bytes,
                                                int32_t *sums) {
    enum { VECTORS = INT8_PANEL / LANES };
    const int8_t *codes = panel_codes(m, first);
    for (size_t done = 0; done < count; done += INT8_PANEL) {
        const int32_t *earlier = m->offsets + first + done;
        for (size_t block = 0; block < m->inputs; block += INT8_BLOCK) {
            Shorts lanes[VECTORS];
            UNROLLED
            for (int input = 0; input < INT8_BLOCK;
                 input += 4, codes += 4 * INT8_PANEL) {
                int32_t four;
                memcpy(&four, bytes + block + input, sizeof four);
                __m256i x = _mm256_set1_epi32(four);
                for (int v = 0; v < VECTORS; v++) {
                    Shorts pairs =
                        _mm256_maddubs_epi16(x, load_integers(codes + 32 * v));
                    lanes[v] = input ? _mm256_add_epi16(lanes[v], pairs) : pairs;
                    KEEP_IN_REGISTER(lanes[v]);
                }
            }
            for (int v = 0; v < VECTORS; v++) {
                __m256i wide = _mm256_madd_epi16(lanes[v], splat_short(1));
                wide = _mm256_add_epi32(wide, load_integers(earlier + v * LANES));
                _mm256_storeu_si256((__m256i *)(sums + done + v * LANES), wide);
            }
            earlier = sums + done;
        }
    }
}

#include "kernels_shared.h"
#endif

/* AVX-512 in plain C, from SIMDe, so that its kernels can be tested on any x86.
 * docs/engine.md has the command. */
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <math.h>
#include <simde/x86/avx512.h>

/* SIMDe 0.7 lacks these three. */
#define EMULATE(name, Result, To, Argument, From, convert) \
    static inline Result name(Argument vector) {           \
        From values[16];                                   \
        To results[16];                                    \
        Result result;                                     \
        memcpy(values, &vector, sizeof values);            \
        for (int i = 0; i < 16; i++)                       \
            results[i] = (To)convert(values[i]);           \
        memcpy(&result, results, sizeof result);           \
        return result;                                     \
    }
#define ROUND(x) (fabsf(x) < 2147483648.0f ? (int32_t)nearbyintf(x) : INT32_MIN)
EMULATE(widen_bytes, __m512i, int32_t, __m128i, int8_t, +)
EMULATE(to_floats, __m512, float, __m512i, int32_t, +)
EMULATE(to_integers, __m512i, int32_t, __m512, float, ROUND)

#undef _mm512_cvtepi8_epi32
#undef _mm512_cvtepi32_ps
#undef _mm512_cvtps_epi32
#define _mm512_cvtepi8_epi32 widen_bytes
#define _mm512_cvtepi32_ps to_floats
#define _mm512_cvtps_epi32 to_integers

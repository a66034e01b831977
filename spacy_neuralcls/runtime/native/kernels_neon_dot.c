/* NEON with the dot-product instructions, which most ARM processors since 2019 have. */
#include "kernels.h"

#ifdef HAS_NEON_DOT_KERNELS
#define NAME "neon_dot"
#define KERNELS NEON_DOT_KERNELS
#if defined(__ARM_FEATURE_DOTPROD)
#define TARGET
#elif defined(__clang__)
#define TARGET USING("dotprod")
#else
#define TARGET USING("arch=armv8.2-a+dotprod")
#endif

#include "kernels_neon.h"

TARGET static void multiply_codes(const Matrix *m, size_t first, size_t count,
                                  const uint8_t *bytes, int32_t *sums) {
    enum { VECTORS = INT8_PANEL / LANES };
    const int8_t *codes = panel_codes(m, first);
    for (size_t done = 0; done < count; done += INT8_PANEL) {
        int32x4_t lanes[VECTORS];
        for (int v = 0; v < VECTORS; v++)
            lanes[v] = vld1q_s32(m->offsets + first + done + v * LANES);
        for (size_t input = 0; input < padded_inputs(m);
             input += 4, codes += 4 * INT8_PANEL) {
            /* An input has seven bits, so it is the same as a signed byte. */
            int8x16_t x = splat_four(bytes + input);
            for (int v = 0; v < VECTORS; v++)
                lanes[v] = vdotq_s32(lanes[v], vld1q_s8(codes + 16 * v), x);
        }
        for (int v = 0; v < VECTORS; v++)
            vst1q_s32(sums + done + v * LANES, lanes[v]);
    }
}

#include "kernels_shared.h"
#endif

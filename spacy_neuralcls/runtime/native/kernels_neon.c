/* NEON, which every 64-bit ARM processor has. */
#include "kernels.h"

#ifdef HAS_NEON_KERNELS
#define NAME "neon"
#define KERNELS NEON_KERNELS
#define TARGET

#include "kernels_neon.h"

/* The weights are bounded so that a block's sums fit in 16 bits. */
static void multiply_codes(const Matrix *m, size_t first, size_t count,
                           const uint8_t *bytes, int32_t *sums) {
    /* The sums of half a panel take half of the registers. */
    enum { STRIP = INT8_PANEL / 2, VECTORS = STRIP / LANES };
    for (size_t done = 0; done < count; done += STRIP) {
        const int8_t *codes = panel_codes(m, first + done) + done % INT8_PANEL * 4;
        const int32_t *earlier = m->offsets + first + done;
        for (size_t block = 0; block < m->inputs; block += INT8_BLOCK) {
            Shorts low[VECTORS], high[VECTORS];
            for (int v = 0; v < VECTORS; v++)
                low[v] = high[v] = splat_short(0);
            for (int input = 0; input < INT8_BLOCK;
                 input += 4, codes += 4 * INT8_PANEL) {
                int8x16_t x = splat_four(bytes + block + input);
                for (int v = 0; v < VECTORS; v++) {
                    int8x16_t weights = vld1q_s8(codes + 16 * v);
                    low[v] = vmlal_s8(low[v], vget_low_s8(weights), vget_low_s8(x));
                    high[v] = vmlal_high_s8(high[v], weights, x);
                }
            }
            for (int v = 0; v < VECTORS; v++)
                vst1q_s32(sums + done + v * LANES,
                          vpadalq_s16(vld1q_s32(earlier + v * LANES),
                                      vpaddq_s16(low[v], high[v])));
            earlier = sums + done;
        }
    }
}

#include "kernels_shared.h"
#endif

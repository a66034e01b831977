/* What kernels_shared.h needs from both sets of NEON kernels, except their product. */
#include <arm_neon.h>
#include <string.h>

enum { LANES = 4 };
typedef float32x4_t Floats;

#define load vld1q_f32
#define load_sums(x) vcvtq_f32_s32(vld1q_s32(x))
#define store vst1q_f32
#define splat vdupq_n_f32
#define plus vaddq_f32
#define times vmulq_f32
#define over vdivq_f32
#define multiply_add(a, b, c) vfmaq_f32(c, a, b)
#define lower_of vminq_f32
#define higher_of vmaxq_f32

/* Repeats the four bytes at `x` across a vector. */
TARGET static ALWAYS_INLINE int8x16_t splat_four(const void *x) {
    int32_t four;
    memcpy(&four, x, sizeof four);
    return vreinterpretq_s8_s32(vdupq_n_s32(four));
}

TARGET static ALWAYS_INLINE Floats load_codes(const int8_t *x) {
    int16x8_t shorts = vmovl_s8(vget_low_s8(splat_four(x)));
    return vcvtq_f32_s32(vmovl_s16(vget_low_s16(shorts)));
}

enum { SHORT_LANES = 8 };
typedef int16x8_t Shorts;

#define load_shorts vld1q_s16
#define store_shorts vst1q_s16
#define store_bytes(to, x) vst1_u8(to, vqmovun_s16(x))
#define splat_short vdupq_n_s16
#define higher_short vmaxq_s16
#define add_shorts vqaddq_s16
#define multiply_shorts vqrdmulhq_s16

TARGET static ALWAYS_INLINE void store_rounded(int16_t *to, Floats low, Floats high) {
    int16x4_t first = vqmovn_s32(vcvtnq_s32_f32(low));
    store_shorts(to, vqmovn_high_s32(first, vcvtnq_s32_f32(high)));
}

TARGET static ALWAYS_INLINE Shorts shift_right(Shorts x, int bits) {
    Shorts left = splat_short((int16_t)-bits);
    return vreinterpretq_s16_u16(vshlq_u16(vreinterpretq_u16_s16(x), left));
}

TARGET static ALWAYS_INLINE Shorts with_sign(Shorts x, Shorts sign) {
    return vbslq_s16(vcltzq_s16(sign), vnegq_s16(x), x);
}

/* The table's entry for each high byte of `size`, as a high byte. */
TARGET static ALWAYS_INLINE Shorts look_up(const uint8_t *table, Shorts size) {
    /* The low byte is marked, to look up a zero. */
    uint8x16_t places = vreinterpretq_u8_s16(vorrq_s16(size, splat_short(0x80)));
    return vreinterpretq_s16_u8(vqtbl1q_u8(vld1q_u8(table), places));
}

TARGET static ALWAYS_INLINE Shorts tanh_magnitude(Shorts x) {
    static const uint8_t STARTS[] = {TANH_STARTS}, RISES[] = {TANH_RISES};
    Shorts size = vminq_s16(vqabsq_s16(x), splat_short(TANH_END));
    uint16x8_t start = vreinterpretq_u16_s16(look_up(STARTS, size));
    uint16x8_t rise = vreinterpretq_u16_s16(shift_right(look_up(RISES, size), 8));
    uint16x8_t along = vreinterpretq_u16_s16(vandq_s16(size, splat_short(255)));
    return vreinterpretq_s16_u16(vmlaq_u16(start, rise, along));
}

/* Finds the kernels that this processor can run. It is a file of its own, because MSVC
 * may use a set's instructions anywhere in that set's file. */
#include "kernels.h"

#ifdef HAS_X86_KERNELS
#include <immintrin.h>

typedef struct {
    uint32_t eax, ebx, ecx, edx;
} Registers;

#ifdef _MSC_VER
#include <intrin.h>

static Registers cpuid(int leaf) {
    int values[4];
    __cpuidex(values, leaf, 0);
    return (Registers){values[0], values[1], values[2], values[3]};
}
#else
#include <cpuid.h>

static Registers cpuid(int leaf) {
    Registers values;
    __cpuid_count(leaf, 0, values.eax, values.ebx, values.ecx, values.edx);
    return values;
}
#endif

/* The bits of leaf 1's ECX, of leaf 7's EBX, and of leaf 7's ECX. */
enum { FMA = 1 << 12, OSXSAVE = 1 << 27, AVX = 1 << 28 };
enum { AVX2 = 1 << 5, AVX512_F = 1 << 16, AVX512_DQ = 1 << 17, AVX512_BW = 1 << 30 };
#define AVX512_VL (1u << 31)
enum { AVX512_VNNI = 1 << 11 };
/* The registers that the operating system must save for each set. */
enum { YMM_STATE = 0x06, ZMM_STATE = 0xE6 };

static bool has_all(uint64_t bits, uint64_t wanted) {
    return (bits & wanted) == wanted;
}

USING("xsave") static bool saves(uint64_t state) { return has_all(_xgetbv(0), state); }

static bool has_avx2(void) {
    return cpuid(0).eax >= 7 && has_all(cpuid(1).ecx, FMA | OSXSAVE | AVX) &&
           has_all(cpuid(7).ebx, AVX2) && saves(YMM_STATE);
}

static bool has_avx512(void) {
#ifdef EMULATE_AVX512
    return true;
#endif
    return has_avx2() && has_all(cpuid(7).ecx, AVX512_VNNI) && saves(ZMM_STATE) &&
           has_all(cpuid(7).ebx, AVX512_F | AVX512_DQ | AVX512_BW | AVX512_VL);
}
#endif

#ifdef HAS_NEON_DOT_KERNELS
/* Builds for Apple's processors define this, since all of them have the instruction. */
#if defined(__ARM_FEATURE_DOTPROD)
static bool has_dot_product(void) { return true; }
#elif defined(__linux__)
#include <sys/auxv.h>
static bool has_dot_product(void) { return getauxval(AT_HWCAP) & HWCAP_ASIMDDP; }
#elif defined(_WIN32)
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
/* PF_ARM_V82_DP_INSTRUCTIONS_AVAILABLE, which older headers lack. */
enum { DOT_PRODUCT_FEATURE = 43 };
static bool has_dot_product(void) {
    return IsProcessorFeaturePresent(DOT_PRODUCT_FEATURE);
}
#else
static bool has_dot_product(void) { return false; }
#endif
#endif

size_t find_kernels(const Kernels *found[MAX_KERNEL_SETS]) {
    size_t count = 0;
#ifdef HAS_X86_KERNELS
    if (has_avx512())
        found[count++] = &AVX512_KERNELS;
    if (has_avx2())
        found[count++] = &AVX2_KERNELS;
#endif
#ifdef HAS_NEON_DOT_KERNELS
    if (has_dot_product())
        found[count++] = &NEON_DOT_KERNELS;
#endif
#ifdef HAS_NEON_KERNELS
    found[count++] = &NEON_KERNELS;
#endif
    found[count++] = &PORTABLE_KERNELS;
    return count;
}

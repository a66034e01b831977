/* What differs between GCC, Clang and MSVC. */
#ifndef NCLS_COMPILER_H
#define NCLS_COMPILER_H

#if defined(__x86_64__) || defined(_M_X64)
#define HAS_X86_KERNELS
#elif defined(__aarch64__) || defined(_M_ARM64)
#define HAS_NEON_KERNELS
/* An older Clang has the dot product only if the whole build may use it. */
#if defined(__ARM_FEATURE_DOTPROD) || !defined(__clang__) || __clang_major__ >= 16
#define HAS_NEON_DOT_KERNELS
#endif
#endif

#if defined(__GNUC__) || defined(__clang__)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define PREFETCH(address) __builtin_prefetch(address)
/* Lets one function use more instructions than the rest of the build. */
#define USING(instructions) __attribute__((target(instructions)))
#else
#include <intrin.h>
#define ALWAYS_INLINE __forceinline
#ifdef _M_ARM64
#define PREFETCH(address) __prefetch(address)
#else
#define PREFETCH(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#endif
/* MSVC allows any intrinsic anywhere. */
#define USING(instructions)
/* Before 2022 it may fuse a product with a sum, and no flag forbids that alone. */
#pragma fp_contract(off)
#endif

/* Hints for loops that only GCC needs. INDEPENDENT says that turns share no memory. */
#if defined(__GNUC__) && !defined(__clang__)
#define INDEPENDENT _Pragma("GCC ivdep")
#define UNROLLED _Pragma("GCC unroll 16")
#else
#define INDEPENDENT
#define UNROLLED
#endif

#endif

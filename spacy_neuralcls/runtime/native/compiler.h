/* What only GCC and Clang have. Other compilers build the portable kernels. */
#ifndef NCLS_COMPILER_H
#define NCLS_COMPILER_H

#if defined(__GNUC__) && defined(__x86_64__)
#define HAS_X86_KERNELS
#endif

#ifdef __GNUC__
#define PREFETCH(address) __builtin_prefetch(address)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#else
#define PREFETCH(address) ((void)(address))
#define ALWAYS_INLINE inline
#endif

#endif

/* Lets Clang, in MSVC's mode, read mingw-w64's headers in place of Microsoft's, and then
 * hides Clang so that the engine takes its branches for MSVC. .ci/check-msvc uses it. */

/* For any other compiler, mingw-w64 erases the attributes that the intrinsics need. */
#define __GNUC__ 4
#include <_mingw.h>
#undef __GNUC__
#define __MINGW_IMPORT extern __declspec(dllimport)
#undef __MINGW_ATTRIB_DEPRECATED
#define __MINGW_ATTRIB_DEPRECATED
#undef __forceinline

/* Clang declares `_setjmp` itself. */
#define _INC_SETJMP
typedef void *jmp_buf[32];
#include <intrin.h>

#ifdef _M_ARM64
/* MSVC has these intrinsics, and does not say that the processor has the dot product. */
#include <arm_neon.h>
#define __prefetch __builtin_prefetch
#undef __ARM_FEATURE_DOTPROD
#endif

#undef __clang__

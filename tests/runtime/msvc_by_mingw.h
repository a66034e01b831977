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
/* MSVC has this intrinsic for ARM. */
#define __prefetch __builtin_prefetch

#undef __clang__

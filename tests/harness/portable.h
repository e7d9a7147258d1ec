/* The public headers as a compiler with no GNU extensions reads them. Include it first. */
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#ifdef __cplusplus
#include <type_traits>
#endif

/* NOLINTBEGIN(bugprone-reserved-identifier) */
#if defined(__i386__) && !defined(_WIN32)
#define __stdcall __attribute__((stdcall)) /* a keyword to cl.exe */
#endif

#pragma push_macro("__GNUC__")
#pragma push_macro("__clang__")
#undef __GNUC__
#undef __clang__
#ifndef _WIN32 /* where __stdcall expands to one */
#ifndef __i386__
#define __attribute__(...) is_an_extension
#endif
#endif
#define __asm__ is_an_extension
#define __extension__ is_an_extension

#include <NativeContinuation.h>
#include <ncont/ncont.h>

#undef __attribute__
#undef __asm__
#undef __extension__
#pragma pop_macro("__clang__")
#pragma pop_macro("__GNUC__")

#include "harness.h"

/* These would come out of the headers' macros. */
#define __typeof__ is_an_extension
#define __builtin_object_size is_an_extension
/* NOLINTEND(bugprone-reserved-identifier) */

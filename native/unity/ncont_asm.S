/* The library's assembly as one file, to be built with ncont.c beside it. */
#include "../include/ncont/platform.h"
#include "../x64/fast_choice.h"

#ifdef NCONT_SUPPORTED_

#if defined(__aarch64__)
#include "../arm64/aapcs.inc"

#include "../arm64/aapcs.S"
#elif defined(__i386__)
#include "../x86/x86.inc"

#include "../x86/x86.S"
#elif defined(_WIN32)
#include "../x64/win.inc"

#include "../x64/win.S"
#else
#include "../x64/sysv.inc"

#include "../x64/sysv.S"
#endif

#if NCONT_FAST_CHOICE
#include "../x64/fast_choice.S"
#else
#include "../search/entries.S"
#endif

#endif

#ifdef __ELF__
    .section .note.GNU-stack, "", %progbits
#endif

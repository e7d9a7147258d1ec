/* The library's assembly as one file, to be built with ncont.c beside it. */
#include "../x64/fast_choice.h"

#include "../x64/sysv.inc"

#include "../x64/sysv.S"

#if NCONT_FAST_CHOICE
#include "../x64/fast_choice.S"
#else
#include "../search/entries.S"
#endif

#ifdef __ELF__
    .section .note.GNU-stack, "", %progbits
#endif

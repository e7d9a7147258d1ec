/* Assembler macros for Windows object files, on either processor. */
#include "thread_block.h"

#define PAGE_SIZE 4096

/* struct entrance, of entrance.h */
#define ENTRANCE_BASE 0
#define ENTRANCE_LIMIT __SIZEOF_POINTER__
#define ENTRANCE_DEALLOCATION (2 * __SIZEOF_POINTER__)
#define ENTRANCE_FINAL_LIMIT (3 * __SIZEOF_POINTER__)

/* Starts a global function. symbol is its name in the object file. */
.macro COFF_FUNCTION symbol
    .text
    .globl \symbol
    .def \symbol; .scl 2; .type 32; .endef
    .p2align 4
\symbol:
.endm

/* What __declspec(dllexport) does. On x86 only Microsoft's linker wants the underscore. */
.macro COFF_EXPORT name
#ifdef NCONT_BUILDING_SHARED
    .section .drectve, "yn"
#if defined(_MSC_VER) && !defined(_WIN64)
    .ascii " -export:_\name"
#else
    .ascii " -export:\name"
#endif
#endif
.endm

/* Commits the running stack down to address, a page at a time, since a guard page that is jumped
   is an access violation. */
.macro COMMIT_DOWN_TO address, segment, scratch
    mov \segment:TEB_STACK_LIMIT, \scratch
    cmp \address, \scratch
    jbe 2f
1:  sub $PAGE_SIZE, \scratch
    testb $0, (\scratch)
    cmp \address, \scratch
    ja 1b
2:
.endm

/* The thread environment block, for C and assembly. */
#ifndef NCONT_WIN_THREAD_BLOCK_H
#define NCONT_WIN_THREAD_BLOCK_H

#define TEB_EXCEPTION_LIST 0
#ifdef _WIN64
#define TEB_STACK_BASE 0x08
#define TEB_STACK_LIMIT 0x10
#define TEB_SELF 0x30
#define TEB_THREAD_LOCALS 0x58
#define TEB_DEALLOCATION_STACK 0x1478
#define TEB_SEGMENT "%%gs"
#else
#define TEB_STACK_BASE 0x04
#define TEB_STACK_LIMIT 0x08
#define TEB_SELF 0x18
#define TEB_THREAD_LOCALS 0x2c
#define TEB_DEALLOCATION_STACK 0xe0c
#define TEB_SEGMENT "%%fs"
#endif

#ifndef __ASSEMBLER__

#include <stdint.h>

/* These reads are volatile, so that none is reused after a change of thread. */
static inline char *ncont__thread_block(void) {
    char *block;
    __asm__ volatile("mov " TEB_SEGMENT ":%c1, %0" : "=r"(block) : "i"(TEB_SELF));
    return block;
}

#if defined(__MINGW32__) && !defined(__clang__)

/* gcc emulates _Thread_local, with a slow call that aborts when it has no memory. The loader's own
   mechanism works all the same: it gives each thread a copy of the module's .tls section, whose
   start and index MinGW's start-up code defines. */
extern char *_tls_start;
extern unsigned long _tls_index;

static inline void *ncont__this_threads_copy(const void *variable) {
    const uintptr_t *sections;
    __asm__ volatile("mov " TEB_SEGMENT ":%c1, %0" : "=r"(sections) : "i"(TEB_THREAD_LOCALS));
    uintptr_t copy = sections[_tls_index] - (uintptr_t)&_tls_start + (uintptr_t)variable;
    __asm__("" : "+r"(copy)); /* or gcc takes it for a pointer into the variable itself */
    return (void *)copy;
}

#define NCONT_THREAD_LOCAL __attribute__((section(".tls$")))
#define NCONT_THIS_THREAD(variable)                                                                \
    (*(__typeof__(&(variable)))ncont__this_threads_copy(&(variable)))

#endif
#endif
#endif

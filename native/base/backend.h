/* How a stack is entered and switched. The build picks one backend; asm is the default.

   Each defines struct backend_context, which says where suspended code goes on, and:

   void ncont__backend_enter(struct backend_context *from, struct backend_context *to,
                             struct stack_memory *stack,
                             struct backend_context *(*entry)(void *), void *arg);
   void ncont__backend_switch(struct backend_context *from, struct backend_context *to);

   context/context.h has their contracts. */
#ifndef NCONT_BASE_BACKEND_H
#define NCONT_BASE_BACKEND_H

#if defined(NCONT_BACKEND_UCONTEXT)
#include "../posix/ucontext_backend.h"
#elif defined(NCONT_BACKEND_FIBER)
#include "../win/fiber_backend.h"
#else
#include "asm_backend.h"
#define NCONT_BACKEND_HAS_FRAMES 1 /* a context starts with the struct frame * of arch.h */
#endif

#ifndef NCONT_BACKEND_HAS_FRAMES
#define NCONT_BACKEND_HAS_FRAMES 0
#endif

/* The word in which an entered stack keeps the `from` of ncont__arch_enter, and by which a
   backtrace goes on. Null where backtraces end with the stack. */
static inline struct frame ***ncont__backend_link(const struct stack_memory *stack) {
#if !NCONT_BACKEND_HAS_FRAMES || defined(_WIN64)
    (void)stack;
    return NULL;
#elif defined(_WIN32)
    return (struct frame ***)(stack->high - sizeof(struct entrance) - 28);
#else
    return (struct frame ***)(stack->high - (sizeof(void *) == 4 ? 28 : 16));
#endif
}

#endif

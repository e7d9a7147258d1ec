/* The backend that switches stacks by makecontext and swapcontext. A backtrace stops at the bottom
   of each stack, and so an exception that gets there terminates the program. */
#ifndef NCONT_POSIX_UCONTEXT_BACKEND_H
#define NCONT_POSIX_UCONTEXT_BACKEND_H

#include "../base/os.h"

#include <fenv.h>
#include <ucontext.h>

struct backend_context {
    ucontext_t machine;
    fenv_t resumers_modes;
    struct backend_context *(*entry)(void *);
    void *arg;
};

void ncont__backend_enter(struct backend_context *from, struct backend_context *to,
                          struct stack_memory *stack, struct backend_context *(*entry)(void *),
                          void *arg);
void ncont__backend_switch(struct backend_context *from, struct backend_context *to);

#endif

/* Guarded stacks. */
#ifndef NCONT_STACK_STACK_H
#define NCONT_STACK_STACK_H

#include "../base/os.h"

/* A frame larger than this can jump the guard, unless its compiler probes the stack. */
#define NCONT_GUARD_SIZE (64 * NCONT_KIB)

typedef struct ncont_stack {
    struct stack_memory memory;
    size_t size;       /* as asked for; the memory may be larger */
    atomic_bool *site; /* its claim on an address, if it has one */
} ncont_stack;

/* A stack for code that is copied, from a small pool that all threads share. It is placed so that
   pointers into it are unlikely to be mistaken for other data. */
ncont_status ncont__copy_stack_acquire(ncont_stack **stack, size_t size);
void ncont__copy_stack_release(ncont_stack *stack);

#endif

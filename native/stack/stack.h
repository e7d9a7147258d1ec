/* Guarded stacks. */
#ifndef NCONT_STACK_STACK_H
#define NCONT_STACK_STACK_H

#include "../base/os_stack.h"

struct ncont_stack {
    struct stack_memory memory;
    size_t size;       /* as asked for; the memory may be larger */
    atomic_bool *site; /* its claim on an address, if it has one */
    atomic_bool in_use;
    bool is_reported; /* its overflow is, even without ncont_report_overflows */
    char name[64];
};

static inline size_t ncont__stack_span(const ncont_stack *stack) {
    return (size_t)(stack->memory.high - stack->memory.low);
}

/* False if the stack is in use. */
static inline bool ncont__stack_claim(ncont_stack *stack) {
    return !atomic_exchange_explicit(&stack->in_use, true, memory_order_acquire);
}

static inline void ncont__stack_unclaim(ncont_stack *stack) {
    atomic_store_explicit(&stack->in_use, false, memory_order_release);
}

/* The error for a stack that is null, or that could not be claimed. */
ncont_status ncont__stack_refuse(const ncont_stack *stack, const char *call);
ncont_status ncont__stack_check_size(size_t size);
void ncont__stack_check_idle(const ncont_stack *stack, const char *call);

/* The thread's pool. Stacks are of one kind if they have the same destructor. */
typedef void stack_destructor(ncont_stack *stack);
ncont_stack *ncont__pool_take(size_t size, stack_destructor *destroy); /* null if none fits */
void ncont__pool_put(ncont_stack *stack, stack_destructor *destroy);

/* A stack for code that is copied, from a small pool that all threads share. It is placed so that
   pointers into it are unlikely to be mistaken for other data. */
ncont_status ncont__copy_stack_acquire(ncont_stack **stack, size_t size);
void ncont__copy_stack_release(ncont_stack *stack);

#endif

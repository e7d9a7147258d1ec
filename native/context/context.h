/* Entering a stack, and switching between stacks. */
#ifndef NCONT_CONTEXT_CONTEXT_H
#define NCONT_CONTEXT_CONTEXT_H

#include "../base/backend.h"
#include "../stack/stack.h"

/* Where suspended code goes on. It must stay in place while it holds any. */
struct context {
    struct backend_context backend;
    struct context *(*entry)(void *);
    void *arg;
};

/* Suspends the caller into from, and calls entry(arg) on stack, as the context to. Whatever was
   suspended on that stack is dropped. When entry returns, the context that it names is resumed.
   A backtrace from the stack goes on into from. */
void ncont__context_enter(struct context *from, struct context *to, ncont_stack *stack,
                          struct context *(*entry)(void *), void *arg);

/* Suspends the caller into from, and resumes to, which any thread may have suspended. */
void ncont__context_switch(struct context *from, struct context *to);

#endif

/* The backend that switches stacks by SwitchToFiber. Each stack is a fiber's own. */
#ifndef NCONT_WIN_FIBER_BACKEND_H
#define NCONT_WIN_FIBER_BACKEND_H

#include "../base/os.h"

struct backend_context {
    void *fiber; /* the system's handle */
};

/* stack must come from ncont__stack_map: a fiber cannot run on the caller's memory. */
void ncont__backend_enter(struct backend_context *from, struct backend_context *to,
                          struct stack_memory *stack, struct backend_context *(*entry)(void *),
                          void *arg);
void ncont__backend_switch(struct backend_context *from, struct backend_context *to);

#endif

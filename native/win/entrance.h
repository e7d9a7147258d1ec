/* What ncont__arch_enter needs on Windows, where the thread block describes the running stack. */
#ifndef NCONT_WIN_ENTRANCE_H
#define NCONT_WIN_ENTRANCE_H

#include "../base/os.h"

/* It lies at the top that ncont__arch_enter is given. The assembly knows this layout. */
struct entrance {
    char *stack_base;
    char *stack_limit;
    char *deallocation_stack;
    char **final_limit; /* gets the limit when the entry function returns */
};

/* Writes the entrance of a stack on which nothing runs, and returns its address. */
static inline char *ncont__stack_entrance(const struct stack_memory *memory) {
    struct entrance *entrance = (struct entrance *)memory->high - 1;
    struct os_stack *stack = memory->os;
    if (!stack) { /* the caller's own memory, all of it committed */
        *entrance =
            (struct entrance){memory->high, memory->low, memory->low, &entrance->stack_limit};
        return (char *)entrance;
    }
    /* The last code was dropped, or it overflowed and used up the guard pages. */
    if (NCONT_UNLIKELY((uintptr_t)stack->limit < (uintptr_t)memory->low))
        ncont__stack_trim(memory, SIZE_MAX);
    *entrance = (struct entrance){stack->top, stack->limit, stack->bottom, &stack->limit};
    stack->limit = NULL;
    return (char *)entrance;
}

#endif

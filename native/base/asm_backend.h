/* The backend that switches stacks by the assembly of arch.h. */
#ifndef NCONT_BASE_ASM_BACKEND_H
#define NCONT_BASE_ASM_BACKEND_H

#include "arch.h"
#include "os.h"

#ifdef _WIN32
#include "../win/entrance.h"
#else
static inline char *ncont__stack_entrance(const struct stack_memory *memory) {
    return memory->high;
}
#endif

struct backend_context {
    struct frame *frame;
    struct backend_context *(*entry)(void *);
    void *arg;
};

static inline struct frame *ncont__backend_main(void *self) {
    const struct backend_context *context = self;
    return context->entry(context->arg)->frame;
}

static inline void ncont__backend_enter(struct backend_context *from, struct backend_context *to,
                                        struct stack_memory *stack,
                                        struct backend_context *(*entry)(void *), void *arg) {
    to->entry = entry;
    to->arg = arg;
    ncont__arch_enter(&from->frame, ncont__stack_entrance(stack), ncont__backend_main, to);
}

static inline void ncont__backend_switch(struct backend_context *from, struct backend_context *to) {
    ncont__arch_switch(&from->frame, to->frame);
}

#endif

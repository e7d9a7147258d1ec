#include "context.h"

static struct backend_context *context_main(void *self) {
    const struct context *context = self;
    return &context->entry(context->arg)->backend;
}

void ncont__context_enter(struct context *from, struct context *to, ncont_stack *stack,
                          struct context *(*entry)(void *), void *arg) {
    to->entry = entry;
    to->arg = arg;
    ncont__backend_enter(&from->backend, &to->backend, &stack->memory, context_main, to);
}

void ncont__context_switch(struct context *from, struct context *to) {
    ncont__backend_switch(&from->backend, &to->backend);
}

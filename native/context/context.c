#include "context.h"

#include "overflow.h"

static NCONT_UNWATCHED NCONT_NOINLINE void switch_with_tools(struct context *from,
                                                             struct context *to) {
    struct tools_place here = ncont__tools_depart();
    ncont__backend_switch(&from->backend, &to->backend);
    ncont__tools_arrive(&here);
}

static void context_suspend(struct context *from, struct context *to) {
    ncont__overflow_watch_thread();
    from->favor = NULL;
    if (ncont__tools_present())
        switch_with_tools(from, to);
    else
        ncont__backend_switch(&from->backend, &to->backend);
}

static void do_favors(struct context *context) {
    while (NCONT_UNLIKELY(context->favor)) {
        const struct context_favor *favor = context->favor;
        favor->run(favor->arg);
        context_suspend(context, favor->asker);
    }
}

static struct backend_context *context_main(void *self) {
    const struct context *context = self;
    return &context->entry(context->arg)->backend;
}

static NCONT_UNWATCHED struct backend_context *context_main_with_tools(void *self) {
    struct context *context = self;
    struct tools_place start = ncont__tools_start_of(&context->tools);
    ncont__tools_arrive(&start);
    struct context *next = context->entry(context->arg);
    ncont__tools_close_on_arrival(&context->tools);
    ncont__tools_depart();
    return &next->backend;
}

static NCONT_UNWATCHED NCONT_NOINLINE void
enter_with_tools(struct context *from, struct context *to, ncont_stack *stack) {
    ncont__tools_open(&to->tools, &stack->memory);
    struct tools_place here = ncont__tools_depart();
    ncont__backend_enter(&from->backend, &to->backend, &stack->memory, context_main_with_tools, to);
    ncont__tools_arrive(&here);
}

void ncont__context_enter(struct context *from, struct context *to, ncont_stack *stack,
                          struct context *(*entry)(void *), void *arg) {
    to->entry = entry;
    to->arg = arg;
    ncont__overflow_watch_thread();
    from->favor = NULL;
    if (ncont__tools_present())
        enter_with_tools(from, to, stack);
    else
        ncont__backend_enter(&from->backend, &to->backend, &stack->memory, context_main, to);
    do_favors(from);
}

void ncont__context_switch(struct context *from, struct context *to) {
    context_suspend(from, to);
    do_favors(from);
}

void ncont__context_do_favors(struct context *context) {
    do_favors(context);
}

void ncont__context_drop(struct context *context) {
    if (ncont__tools_present())
        ncont__tools_close(&context->tools);
}

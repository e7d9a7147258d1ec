#include "generator.h"

#include "../native/context/overflow.h"
#include "../native/coro/coro.h"

struct made_generator ncont_go_generator_create(uintptr_t fn, size_t stack_size) {
    ncont_coro *coro;
    ncont_coro_options options = {.stack_size = stack_size, .name = "gobind.Generator"};
    struct verdict verdict = verdict_of(ncont_coro_create(&coro, (void *(*)(void *))fn, &options));
    if (coro)
        coro->stack.is_reported = true;
    return (struct made_generator){verdict, (uintptr_t)coro};
}

/* The thread may be new. If it cannot be prepared, an overflow ends the process with no name. */
static ncont_status resume_generator(ncont_coro *coro, void *in, void **out) {
    ncont__overflow_prepare();
    return ncont_coro_resume(coro, in, out);
}

struct generated ncont_go_generator_next(uintptr_t coro, uintptr_t in) {
    void *out;
    ncont_status status = resume_generator((ncont_coro *)coro, (void *)in, &out);
    return (struct generated){status == NCONT_YIELDED ? out : NULL, (uintptr_t)out, status};
}

uintptr_t ncont_go_generator_end(uintptr_t handle) {
    ncont_coro *coro = (ncont_coro *)handle;
    void *result = NULL;
    if (ncont_coro_status(coro) == NCONT_CORO_SUSPENDED &&
        resume_generator(coro, coro, &result) != NCONT_OK)
        result = NULL;
    coro->stack.is_reported = false; /* for the next to take it from the pool */
    ncont_coro_destroy(coro);
    return (uintptr_t)result;
}

/* What the tests of coroutines share. */
#ifndef NCONT_TESTS_COROUTINES_H
#define NCONT_TESTS_COROUTINES_H

#include "stacks.h"

#ifdef NCONT_BACKEND_FIBER
#define HAS_OWN_MEMORY false
#else
#define HAS_OWN_MEMORY true
#endif

static inline void *boxed(uintptr_t number) {
    return (void *)number;
}

static inline ncont_coro *test_coro_with(void *(*fn)(void *), ncont_coro_options options) {
    ncont_coro *coro;
    CHECK_OK(ncont_coro_create(&coro, fn, &options));
    return coro;
}

static inline ncont_coro *test_coro(void *(*fn)(void *)) {
    ncont_coro *coro;
    CHECK_OK(ncont_coro_create(&coro, fn, NULL));
    return coro;
}

/* Resumes a coroutine that must yield, and returns what it did. */
static inline uintptr_t test_step(ncont_coro *coro, void *in) {
    void *out = NULL;
    CHECK_EQ(ncont_coro_resume(coro, in, &out), NCONT_YIELDED);
    return (uintptr_t)out;
}

/* Resumes one that must return, and destroys it. */
static inline uintptr_t test_finish(ncont_coro *coro, void *in) {
    void *out = NULL;
    CHECK_OK(ncont_coro_resume(coro, in, &out));
    ncont_coro_destroy(coro);
    return (uintptr_t)out;
}

/* Yields its argument, and then each number after it. */
static inline void *test_count_from(void *first) {
    for (uintptr_t number = (uintptr_t)first; number != UINTPTR_MAX; number++)
        ncont_coro_yield(boxed(number));
    return NULL;
}

#endif

/* Coroutines among other activations. */
#include "coroutines.h"

static void yield_nothing(void *unused) {
    ncont_coro_yield(unused);
}

static void *yield_from_a_stack_call(void *unused) {
    ncont_stack_call(test_stack(64 * KIB), yield_nothing, unused);
    return NULL;
}

ABORT_TEST(a_yield_cannot_cross_a_stack_call, "not from a call on another stack") {
    test_step(test_coro(yield_from_a_stack_call), NULL);
}

static void *yield_from_a_search(void *unused) {
    test_search(yield_nothing, unused, NULL);
    return NULL;
}

ABORT_TEST(a_yield_cannot_cross_a_search, "from a coroutine, not from the body of a search") {
    test_step(test_coro(yield_from_a_search), NULL);
}

static void *choose_two(void *unused) {
    ncont_choose(2);
    return unused;
}

static void choose_in_a_coroutine(void *unused) {
    test_step(test_coro(choose_two), unused);
}

ABORT_TEST(a_choice_cannot_cross_a_coroutine, "the body of a search, not from a coroutine") {
    test_search(choose_in_a_coroutine, NULL, NULL);
}

static void *emit_thrice(void *unused) {
    for (int i = 0; i < 3; i++) {
        ncont_emit("", 1);
        ncont_coro_yield(NULL);
    }
    return unused;
}

static void emit_from_a_coroutine(void *unused) {
    ncont_choose(5);
    ncont_coro *coro = test_coro(emit_thrice);
    while (ncont_coro_resume(coro, unused, NULL) == NCONT_YIELDED) {
    }
    ncont_coro_destroy(coro);
}

static ncont_status accept(const void *data, size_t size, void *arg) {
    (void)data, (void)size, (void)arg;
    CHECK(!ncont_coro_current());
    return NCONT_OK;
}

static void *yield_counts_of_searches(void *unused) {
    for (int i = 0; i < 4; i++) {
        ncont_search_options options = {
            .workers = 1 + i / 2, .handoff = (ncont_handoff)(i % 2), .on_solution = accept};
        ncont_coro_yield(
            boxed((uintptr_t)test_search(emit_from_a_coroutine, unused, &options).solutions));
    }
    return NULL;
}

TEST(searches_and_coroutines_nest_both_ways) {
    ncont_coro *coro = test_coro(yield_counts_of_searches);
    for (int i = 0; i < 4; i++)
        CHECK_EQ(test_step(coro, NULL), 15);
    test_finish(coro, NULL);
}

static void note_cleanup(void *count) {
    ++*(int *)count;
}

static void *exhaust_the_search(void *count) {
    ncont_coro_cleanup cleanup;
    ncont_coro_push_cleanup(&cleanup, note_cleanup, count);
    ncont_coro_yield(NULL);
    ncont_alloc(SIZE_MAX / 2);
    test_fail(__FILE__, __LINE__, "the search went on");
}

static void resume_twice(void *coro) {
    test_step(coro, ncont_coro_local(coro));
    test_step(coro, NULL);
}

TEST(a_search_that_fails_ends_the_coroutine_that_it_is_in) {
    int cleanups = 0;
    ncont_coro *coro = test_coro_with(exhaust_the_search, (ncont_coro_options){.local = &cleanups});
    CHECK(test_search_status(resume_twice, coro, NULL) < 0);
    CHECK_EQ(ncont_coro_status(coro), NCONT_CORO_FINISHED);
    ncont_coro_destroy(coro);
    CHECK_EQ(cleanups, 1);
}

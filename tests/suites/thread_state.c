/* What belongs to a thread stays with it when a stack is switched, restored or taken elsewhere. */
#include "harness.h"

#include <fenv.h>

static _Thread_local int thread_name;

/* A call, since a body must not keep a thread-local address across a choice. */
__attribute__((noinline)) static int running_thread(void) {
    __asm__ volatile("" ::: "memory");
    return thread_name;
}

static const int rounding_of_thread[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};

struct relay {
    ncont_search *search;
    int runner;
    unsigned runners_seen;
    ncont_status status;
};

static void check_runner(void *self) {
    struct relay *relay = self;
    for (int level = 0; level < 3; level++) {
        ncont_choose(3);
        CHECK_EQ(running_thread(), relay->runner);
        CHECK_EQ(fegetround(), rounding_of_thread[relay->runner]);
        CHECK_CONTAINS(ncont_last_error(), relay->runner % 2 ? "-7 workers" : "-8 workers");
        relay->runners_seen |= 1U << relay->runner;
    }
    ncont_sum(0, 1);
}

static void run_one_leg(void *self) {
    struct relay *relay = self;
    thread_name = relay->runner;
    fesetround(rounding_of_thread[thread_name]);
    ncont_search_options senseless = {.workers = thread_name % 2 ? -7 : -8};
    CHECK_EQ(test_search_status(check_runner, NULL, &senseless), NCONT_EINVAL);
    relay->status = ncont_search_run(relay->search);
    CHECK_EQ(fegetround(), rounding_of_thread[thread_name]);
}

/* The main thread takes every fourth leg, so that not all thread-local addresses are alike. */
TEST(a_parked_stack_gets_the_state_of_the_thread_that_continues_it) {
    struct relay relay = {.status = NCONT_STOPPED};
    ncont_search_options options = {.handoff = NCONT_HANDOFF_COPY, .max_choices = 2};
    CHECK_OK(ncont_search_create(&relay.search, check_runner, &relay, &options));
    for (; relay.status == NCONT_STOPPED; relay.runner = (relay.runner + 1) % 4)
        if (relay.runner)
            test_thread_join(test_thread_start(run_one_leg, &relay));
        else
            run_one_leg(&relay);
    CHECK_OK(relay.status);
    CHECK_EQ(relay.runners_seen, 15);
    int64_t leaves;
    CHECK_OK(ncont_search_sum(relay.search, 0, &leaves));
    CHECK_EQ(leaves, 27);
    ncont_search_destroy(relay.search);
}

static void round_upward_and_emit(void *arg) {
    (void)arg;
    int expected = ncont_choose(2) ? FE_DOWNWARD : FE_TONEAREST;
    CHECK_EQ(fegetround(), expected);
    fesetround(FE_UPWARD);
    ncont_emit("", 1);
    CHECK_EQ(fegetround(), FE_DOWNWARD);
}

static ncont_status round_downward(const void *data, size_t size, void *arg) {
    (void)data, (void)size, (void)arg;
    CHECK_EQ(fegetround(), FE_UPWARD);
    fesetround(FE_DOWNWARD);
    return NCONT_OK;
}

TEST(the_rounding_mode_is_neither_switched_nor_rolled_back) {
    ncont_search_options options = {.on_solution = round_downward};
    CHECK_EQ(test_search(round_upward_and_emit, NULL, &options).solutions, 2);
    CHECK_EQ(fegetround(), FE_DOWNWARD);
    fesetround(FE_TONEAREST);
}

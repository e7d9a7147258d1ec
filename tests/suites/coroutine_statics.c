/* Static variables whose address is never taken, which a compiler tracks from function to function.
   It must see that the other side of a switch can read and write them. */
#include "harness.h"

#define APART __attribute__((noinline))

static int sent, answer;
static ncont_coro *peer;

static APART void only_yield(void) {
    ncont_coro_yield(NULL);
}

/* With a coroutine that is known not to be null, these have no reason to make a call. */

static APART void only_resume(void) {
    if (peer)
        ncont_coro_resume(peer, NULL, NULL);
}

static APART void only_transfer(ncont_coro *to) {
    if (to)
        ncont_coro_transfer(to, NULL, NULL);
}

static APART void check_three_exchanges(void) {
    int answers[3];
    for (int i = 0; i < 3; i++) {
        answer = 0;
        sent = i + 1;
        only_resume();
        sent = 0;
        answers[i] = answer;
    }
    CHECK(answers[0] == 10 && answers[1] == 20 && answers[2] == 30);
}

static void *answer_by_yield(void *unused) {
    for (int i = 0; i < 3; i++) {
        answer = 10 * sent;
        only_yield();
    }
    answer = -1;
    return unused;
}

TEST(statics_pass_through_functions_that_only_resume_and_yield) {
    ncont_coro *coro;
    CHECK_OK(ncont_coro_create(&coro, answer_by_yield, NULL));
    peer = coro;
    check_three_exchanges();
    ncont_coro_destroy(coro);
}

static ncont_coro *relay;

static void *answer_by_transfer(void *unused) {
    ncont_coro *to = relay;
    for (int i = 0; i < 3; i++) {
        answer = 10 * sent;
        only_transfer(to);
    }
    answer = -1;
    return unused;
}

static void *yield_three_times(void *unused) {
    for (int i = 0; i < 3; i++)
        only_yield();
    return unused;
}

TEST(statics_pass_through_a_function_that_only_transfers) {
    ncont_coro *first, *second;
    CHECK_OK(ncont_coro_create(&first, answer_by_transfer, NULL));
    CHECK_OK(ncont_coro_create(&second, yield_three_times, NULL));
    peer = first;
    relay = second;
    check_three_exchanges();
    ncont_coro_destroy(first);
    ncont_coro_destroy(second);
}

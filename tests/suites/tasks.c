/* Spawning, joining, sleeping and cancelling; starting and stopping schedulers. */
#include "tasks.h"

#include <errno.h>
#include <stdatomic.h>

TEST(a_thread_joins_tasks_with_their_results) {
    ncont_sched *sched = start_sched(3);
    ncont_task *tasks[100];
    for (intptr_t i = 0; i < 100; i++)
        tasks[i] = spawn(sched, echo, as_result(i));
    for (intptr_t i = 0; i < 100; i++)
        CHECK_EQ(join(tasks[i]), i);
    CHECK(!ncont_task_self());
    ncont_sched_destroy(sched);
}

static ncont_sched *tree_sched;
static atomic_int live_parents, most_parents;

static void *fibonacci(void *arg) {
    intptr_t n = (intptr_t)arg;
    if (n < 2)
        return arg;
    int live = ++live_parents;
    if (live > most_parents)
        most_parents = live;
    ncont_task *left = spawn(tree_sched, fibonacci, as_result(n - 1));
    ncont_task *right = spawn(tree_sched, fibonacci, as_result(n - 2));
    void *a, *b;
    CHECK_OK(ncont_task_join(left, &a));
    CHECK_OK(ncont_task_join(right, &b));
    live_parents--;
    return as_result((intptr_t)a + (intptr_t)b);
}

TEST(a_tree_of_tasks_holds_few_stacks_at_a_time) {
    tree_sched = start_sched(2);
    CHECK_EQ(join(spawn(tree_sched, fibonacci, as_result(test_scale(19, 12)))),
             test_scale(4181, 144));
    CHECK(most_parents < 1000); /* breadth first, 4,000 would be waiting at once */
    ncont_sched_destroy(tree_sched);
}

static atomic_int counter;

static void *count(void *arg) {
    counter++;
    return arg;
}

static void *spawn_many(void *sched) {
    /* More than there could be stacks of this size. */
    ncont_task_options options = {.stack_size = (size_t)(sizeof(void *) == 8 ? 32 : 4) << 20};
    for (int i = 0; i < test_scale(100000, 3000); i++)
        CHECK_OK(ncont_task_spawn(NULL, sched, count, NULL, &options));
    CHECK_EQ(counter, 0);
    return NULL;
}

TEST(tasks_that_have_not_started_hold_no_stack_and_all_run) {
    counter = 0;
    ncont_sched *sched = start_sched(1);
    ncont_task_detach(spawn(sched, spawn_many, sched));
    CHECK_OK(ncont_sched_wait(sched, FOREVER));
    CHECK_EQ(counter, test_scale(100000, 3000));
    ncont_sched_destroy(sched);
}

static void *measure_stack(void *unused) {
    (void)unused;
    return as_result((intptr_t)ncont_stack_remaining());
}

TEST(each_task_gets_the_stack_that_it_asks_for) {
    ncont_sched *sched = start_sched(1);
    for (int i = 0; i < 12; i++) {
        size_t size = (size_t)32 << 10 << i % 3 * 3;
        ncont_task_options options = {.stack_size = size, .placement = placed(i / 4)};
        size_t remaining = (size_t)join(spawn_with(sched, measure_stack, NULL, &options));
        CHECK(remaining >= size && remaining < 3 * size);
    }
    ncont_sched_destroy(sched);
}

static void *sleep_and_report(void *deadline) {
    CHECK_OK(ncont_task_sleep_until(*(uint64_t *)deadline));
    CHECK(ncont_now() >= *(uint64_t *)deadline);
    return NULL;
}

TEST(sleepers_share_a_worker_and_none_wakes_early_or_is_lost) {
    ncont_sched *sched = start_sched(1);
    ncont_task *last = spawn(sched, sleep_forever, NULL), *tasks[60];
    uint64_t deadlines[60], seed = 1;
    for (int i = 0; i < 60; i++) {
        deadlines[i] = in_ms((unsigned)(test_random(&seed) % 30));
        tasks[i] = spawn(sched, sleep_and_report, &deadlines[i]);
    }
    sleep_and_report(&deadlines[0]);
    for (int i = 0; i < 60; i++)
        join(tasks[i]);
    CHECK_OK(ncont_task_cancel(last));
    CHECK_EQ(join(last), NCONT_ECANCELED);
    ncont_sched_destroy(sched);
}

static void *join_too_early(void *sched) {
    ncont_task *sleeper = spawn(sched, sleep_forever, NULL);
    uint64_t deadline = in_ms(5);
    CHECK_ERROR(ncont_task_join_until(sleeper, NULL, deadline), NCONT_ETIMEDOUT, "deadline");
    CHECK(ncont_now() >= deadline);
    CHECK_OK(ncont_task_cancel(sleeper));
    return as_result(join(sleeper));
}

TEST(a_join_that_times_out_leaves_the_handle_good) {
    CHECK_EQ(run_in_task(1, join_too_early), NCONT_ECANCELED);
    ncont_sched *sched = start_sched(1);
    CHECK_EQ((intptr_t)join_too_early(sched), NCONT_ECANCELED);
    ncont_task_detach(spawn(sched, sleep_forever, NULL));
    CHECK_EQ(ncont_sched_wait(sched, in_ms(2)), NCONT_ETIMEDOUT);
    ncont_sched_destroy(sched);
}

static void cancel_and_join(void *child) {
    CHECK_OK(ncont_task_sleep(NCONT_MILLISECOND));
    CHECK_OK(ncont_task_cancel(child));
    CHECK_EQ(join(child), NCONT_ECANCELED);
    counter++;
}

static void *clean_up_after_cancel(void *sched) {
    ncont_task *child = spawn(sched, sleep_forever, NULL);
    CHECK_ERROR(ncont_task_join(child, NULL), NCONT_ECANCELED, "cancelled");
    CHECK_EQ(ncont_task_yield(), NCONT_ECANCELED);
    CHECK_EQ(ncont_task_offload(do_nothing, NULL), NCONT_ECANCELED);
    CHECK_OK(ncont_task_shield(cancel_and_join, child));
    return as_result(ncont_task_sleep(1));
}

TEST(cancelling_ends_every_wait_but_those_of_shielded_cleanup) {
    ncont_sched *sched = start_sched(1);
    counter = 0;
    for (int i = 0; i < 6; i++) {
        ncont_task *task = spawn_with(sched, clean_up_after_cancel, sched,
                                      &(ncont_task_options){.placement = placed(i % 3)});
        if (i < 3)
            settle(sched);
        CHECK_OK(ncont_task_cancel(task));
        CHECK_EQ(join(task), NCONT_ECANCELED);
    }
    CHECK_EQ(counter, 6);
    ncont_sched_destroy(sched);
}

static void *check_not_cancelled(void *arg) {
    CHECK_OK(ncont_task_yield());
    return arg;
}

TEST(the_next_task_on_a_stack_inherits_no_cancellation) {
    ncont_sched *sched = start_sched(1);
    ncont_task *task = spawn(sched, sleep_forever, NULL);
    CHECK_OK(ncont_task_cancel(task));
    join(task);
    join(spawn(sched, check_not_cancelled, NULL));
    ncont_sched_destroy(sched);
}

static void *spawn_while_closing(void *sched) {
    CHECK_EQ(ncont_task_sleep_until(FOREVER), NCONT_ECANCELED);
    CHECK_OK(ncont_task_spawn(NULL, sched, count, NULL, NULL));
    return NULL;
}

TEST(destroying_cancels_all_and_handles_outlive_it) {
    for (int round = 0; round < test_scale(20, 4); round++) {
        counter = 0;
        ncont_sched *sched = start_sched(1 + round % 3);
        ncont_task *tasks[9];
        for (int i = 0; i < 9; i++) {
            ncont_task_options options = {.placement = placed(i % 3), .name = "sleeper"};
            tasks[i] = spawn_with(sched, sleep_forever, NULL, &options);
            CHECK_OK(ncont_task_spawn(NULL, sched, spawn_while_closing, sched, &options));
        }
        if (round % 2)
            settle(sched);
        ncont_sched_destroy(sched);
        CHECK_EQ(counter, 9);
        for (int i = 0; i < 9; i++) {
            CHECK_OK(ncont_task_cancel(tasks[i]));
            CHECK_EQ(join(tasks[i]), NCONT_ECANCELED);
        }
    }
}

static void *use_another_sched(void *depth) {
    if (!depth)
        return NULL;
    ncont_sched *inner = start_sched(1);
    intptr_t below = join(spawn(inner, use_another_sched, as_result((intptr_t)depth - 1)));
    ncont_task_detach(spawn(inner, sleep_forever, NULL));
    ncont_sched_destroy(inner);
    return as_result(below + 1);
}

TEST(a_task_starts_uses_and_stops_another_scheduler) {
    CHECK_EQ((intptr_t)use_another_sched(as_result(4)), 4);
}

static void block_until_counted(void *arg) {
    (void)arg;
    SPIN_UNTIL(counter);
    errno = EDOM;
}

static __attribute__((noinline)) int read_errno(void) {
    __asm__ volatile("" ::: "memory");
    return errno;
}

static void *offload_beside_another_task(void *sched) {
    ncont_task_detach(spawn(sched, count, NULL));
    CHECK_OK(ncont_task_offload(block_until_counted, NULL));
    return as_result(read_errno());
}

TEST(an_offloaded_call_frees_the_worker_and_brings_errno_back) {
    counter = 0;
    CHECK_EQ(run_in_task(1, offload_beside_another_task), EDOM);
    CHECK_OK(ncont_task_offload(block_until_counted, NULL));
}

static atomic_int blocked, most_blocked;

static void block_in_threes(void *arg) {
    (void)arg;
    int now = ++blocked;
    CHECK(now <= 3);
    if (now == 3)
        most_blocked = now;
    SPIN_UNTIL(most_blocked == 3);
    test_sleep_ms(1);
    blocked--;
}

static void *offload_blocker(void *arg) {
    return as_result(ncont_task_offload(block_in_threes, arg));
}

TEST(offloaded_calls_run_in_parallel_up_to_the_limit) {
    ncont_sched *sched;
    CHECK_OK(ncont_sched_create(&sched, &(ncont_sched_options){.workers = 1, .max_offloads = 3}));
    ncont_task *tasks[10];
    for (int i = 0; i < 10; i++)
        tasks[i] = spawn(sched, offload_blocker, NULL);
    for (int i = 0; i < 10; i++)
        CHECK_OK(join(tasks[i]));
    ncont_sched_destroy(sched);
}

static void choose_levels(void *levels) {
    for (intptr_t level = 0; level < (intptr_t)levels; level++)
        ncont_choose(2);
    ncont_emit(NULL, 0);
}

static void *offload_searches(void *sched) {
    (void)sched;
    ncont_search *search;
    CHECK_OK(ncont_search_create(&search, choose_levels, as_result(8), NULL));
    CHECK_OK(ncont_task_offload_search(search, FOREVER));
    CHECK_EQ(test_stats(search).solutions, 256);
    ncont_search_destroy(search);

    CHECK_OK(ncont_search_create(&search, choose_levels, as_result(60), NULL));
    CHECK_EQ(ncont_task_offload_search(search, in_ms(5)), NCONT_ETIMEDOUT);
    counter = 1;
    CHECK_EQ(ncont_task_offload_search(search, FOREVER), NCONT_ECANCELED);
    ncont_search_destroy(search);
    return NULL;
}

TEST(an_offloaded_search_stops_at_its_deadline_or_when_cancelled) {
    counter = 0;
    ncont_sched *sched = start_sched(1);
    ncont_task *task = spawn(sched, offload_searches, sched);
    SPIN_UNTIL(counter);
    settle(sched);
    CHECK_OK(ncont_task_cancel(task));
    join(task);
    ncont_sched_destroy(sched);
}

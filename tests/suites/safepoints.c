/* Much of the shared data here is plain, so that ThreadSanitizer checks the promised ordering. */
#include "tasks.h"

#include <stdatomic.h>

static atomic_int stage;

struct poller {
    ncont_task *task;
    int kind;
    unsigned left, right; /* equal at each safepoint */
    unsigned interrupts;
};

static void *poll_until_cancelled(void *self) {
    struct poller *poller = self;
    const ncont_safepoint *safepoint = ncont_safepoint_get();
    stage++;
    for (ncont_status status = NCONT_OK; status == NCONT_OK;) {
        poller->left++;
        ncont_now();
        poller->right++;
        status = poller->kind == 0   ? ncont_safepoint_poll(safepoint)
                 : poller->kind == 1 ? ncont_task_yield()
                                     : ncont_task_sleep(20000);
    }
    return as_result(ncont_safepoint_poll(safepoint));
}

static void count_interrupt(void *self) {
    struct poller *poller = self;
    CHECK(ncont_task_self() == poller->task);
    CHECK_EQ(poller->left, poller->right);
    CHECK_EQ(ncont_task_yield(), NCONT_ESTATE);
    poller->interrupts++;
}

#define POLLERS 6

static void *control_pollers(void *sched) {
    struct poller pollers[POLLERS] = {{0}};
    ncont_domain *domain = make_domain();
    stage = 0;
    for (int i = 0; i < POLLERS; i++) {
        pollers[i].kind = i ? 1 + i % 2 : 0;
        ncont_task_options options = {.placement = placed(i == 1 || i == 2 ? i : 0),
                                      .domain = i > 3 ? domain : NULL};
        CHECK_OK(
            ncont_task_spawn(&pollers[i].task, sched, poll_until_cancelled, &pollers[i], &options));
    }
    int rounds = test_scale(20, 4);
    for (int round = 0; round < rounds * POLLERS; round++) {
        struct poller *poller = &pollers[round % POLLERS];
        CHECK_OK(ncont_task_suspend(poller->task, FOREVER));
        unsigned steps = poller->left, interrupts = poller->interrupts;
        CHECK_OK(ncont_task_interrupt(poller->task, count_interrupt, poller));
        CHECK_OK(ncont_domain_call(domain, do_nothing, NULL));
        CHECK_OK(ncont_task_sleep(50000));
        CHECK(poller->left == steps && poller->right == steps && poller->interrupts == interrupts);
        poller->left = poller->right = 0;
        CHECK_OK(ncont_task_resume(poller->task));
    }
    for (int i = 0; i < POLLERS; i++)
        CHECK_OK(ncont_task_cancel(pollers[i].task));
    for (int i = 0; i < POLLERS; i++) {
        CHECK_EQ(join(pollers[i].task), NCONT_ECANCELED);
        CHECK_EQ(pollers[i].interrupts, rounds);
    }
    ncont_domain_release(domain);
    return NULL;
}

TEST(tasks_are_suspended_interrupted_and_cancelled_at_safepoints_only) {
    ncont_sched *sched = start_sched(2);
    control_pollers(sched);
    join(spawn_with(sched, control_pollers, sched,
                    &(ncont_task_options){.placement = NCONT_TASK_OWN_THREAD}));
    ncont_sched_destroy(sched);
}

static void *poll_at_stage_two(void *arg) {
    stage = 1;
    SPIN_UNTIL(stage == 2);
    CHECK_OK(ncont_safepoint_pass());
    stage = 3;
    return arg;
}

static void *advance_stage(void *arg) {
    stage++;
    return arg;
}

TEST(suspend_and_synchronize_wait_for_a_running_task_and_for_no_other) {
    ncont_sched *sched = start_sched(1);
    stage = 0;
    ncont_task *running = spawn(sched, poll_at_stage_two, NULL);
    SPIN_UNTIL(stage == 1);
    ncont_task *queued = spawn(sched, advance_stage, NULL);
    CHECK_OK(ncont_task_suspend(queued, FOREVER));
    CHECK_OK(ncont_task_suspend(queued, FOREVER));
    CHECK_ERROR(ncont_task_suspend(running, in_ms(3)), NCONT_ETIMEDOUT, "ncont_task_suspend");
    CHECK_ERROR(ncont_task_resume(running), NCONT_ESTATE, "not suspended");
    CHECK_EQ(ncont_sched_synchronize(sched, in_ms(3)), NCONT_ETIMEDOUT);
    stage = 2;
    CHECK_OK(ncont_sched_synchronize(sched, FOREVER));
    join(running);
    CHECK_OK(ncont_task_resume(queued));
    settle(sched);
    CHECK_EQ(stage, 3);
    CHECK_OK(ncont_task_resume(queued));
    CHECK_OK(ncont_sched_wait(sched, FOREVER));
    CHECK_EQ(stage, 4);
    CHECK_ERROR(ncont_task_interrupt(queued, do_nothing, NULL), NCONT_ESTATE, "has ended");
    join(queued);
    ncont_sched_destroy(sched);
}

static void expect_stage(void *expected) {
    CHECK_EQ(stage++, (intptr_t)expected);
}

TEST(a_waiting_task_runs_callbacks_in_order_and_waits_on) {
    ncont_sched *sched = start_sched(1);
    for (int placement = 0; placement < 3; placement++) {
        stage = 0;
        ncont_task *task = spawn_with(sched, sleep_forever, NULL,
                                      &(ncont_task_options){.placement = placed(placement)});
        settle(sched);
        for (intptr_t i = 0; i < 10; i++)
            CHECK_OK(ncont_task_interrupt(task, expect_stage, as_result(i)));
        SPIN_UNTIL(stage == 10);
        CHECK_EQ(ncont_task_join_until(task, NULL, in_ms(2)), NCONT_ETIMEDOUT);
        CHECK_OK(ncont_task_cancel(task));
        join(task);
    }
    ncont_sched_destroy(sched);
}

TEST(a_callback_that_a_suspension_held_back_runs_at_the_resume) {
    ncont_sched *sched = start_sched(1);
    stage = 0;
    ncont_task *task = spawn(sched, sleep_forever, NULL);
    settle(sched);
    CHECK_OK(ncont_task_suspend(task, FOREVER));
    CHECK_OK(ncont_task_interrupt(task, expect_stage, NULL));
    settle(sched);
    CHECK_EQ(stage, 0);
    CHECK_OK(ncont_task_resume(task));
    SPIN_UNTIL(stage == 1);
    ncont_sched_destroy(sched);
    join(task);
}

static void *interrupt_self_and_end(void *arg) {
    CHECK_OK(ncont_task_interrupt(ncont_task_self(), expect_stage, arg));
    return as_result(stage);
}

TEST(a_callback_that_was_accepted_runs_before_the_task_ends) {
    ncont_sched *sched = start_sched(1);
    stage = 0;
    CHECK_EQ(join(spawn(sched, interrupt_self_and_end, NULL)), 0);
    CHECK_EQ(stage, 1);
    ncont_sched_destroy(sched);
}

static void poll_until_stage_two(void *unused) {
    (void)unused;
    stage = 1;
    SPIN_UNTIL(ncont_safepoint_pass() == NCONT_OK && stage == 2);
}

static void *poll_in_section(void *arg) {
    CHECK_OK(ncont_domain_no_crossing(poll_until_stage_two, arg));
    while (ncont_safepoint_pass() == NCONT_OK)
        test_sleep_ms(1);
    return arg;
}

TEST(a_suspension_leaves_the_domain_but_not_from_a_no_crossing_section) {
    ncont_sched *sched = start_sched(1);
    ncont_domain *domain = make_domain();
    stage = 0;
    ncont_task *task =
        spawn_with(sched, poll_in_section, NULL, &(ncont_task_options){.domain = domain});
    SPIN_UNTIL(stage == 1);
    CHECK_EQ(ncont_task_suspend(task, in_ms(10)), NCONT_ETIMEDOUT);
    CHECK_OK(ncont_sched_synchronize(sched, FOREVER));
    stage = 2;
    CHECK_OK(ncont_task_suspend(task, FOREVER));
    CHECK_OK(ncont_domain_call(domain, do_nothing, NULL));
    ncont_sched_destroy(sched); /* which ends the suspension */
    join(task);
    ncont_domain_release(domain);
}

static void hold_until_stage_two(void *unused) {
    (void)unused;
    stage = 1;
    SPIN_UNTIL(stage == 2);
}

static void hold_domain(void *domain) {
    CHECK_OK(ncont_domain_call(domain, hold_until_stage_two, NULL));
}

static void *enter_at_stage_three(void *domain) {
    return as_result(ncont_domain_call(domain, expect_stage, as_result(3)));
}

TEST(a_task_that_is_suspended_on_its_way_into_a_domain_lets_others_go_first) {
    ncont_sched *sched = start_sched(1);
    ncont_domain *domain = make_domain();
    stage = 0;
    struct test_thread *holder = test_thread_start(hold_domain, domain);
    SPIN_UNTIL(stage == 1);
    ncont_task *task = spawn(sched, enter_at_stage_three, domain);
    settle(sched);
    CHECK_OK(ncont_task_suspend(task, FOREVER));
    stage = 2;
    CHECK_OK(ncont_domain_call(domain, expect_stage, as_result(2)));
    CHECK_OK(ncont_task_resume(task));
    CHECK_OK(join(task));
    test_thread_join(holder);
    ncont_sched_destroy(sched);
    ncont_domain_release(domain);
}

static int pages[2];
static atomic_int open_page;

static void *read_open_page(void *yields) {
    const ncont_safepoint *safepoint = ncont_safepoint_get();
    do {
        int page = atomic_load_explicit(&open_page, memory_order_relaxed);
        ncont_now();
        CHECK_EQ(*(volatile int *)&pages[page], 1);
    } while ((yields ? ncont_task_yield() : ncont_safepoint_poll(safepoint)) == NCONT_OK);
    return NULL;
}

static void *turn_pages(void *sched) {
    for (int turn = 0; turn < test_scale(30, 6); turn++) {
        int old = turn % 2;
        pages[!old] = 1;
        CHECK_OK(ncont_sched_synchronize(sched, FOREVER));
        atomic_store_explicit(&open_page, !old, memory_order_relaxed);
        CHECK_OK(ncont_sched_synchronize(sched, FOREVER));
        pages[old] = 0;
    }
    return NULL;
}

TEST(synchronize_alone_orders_plain_data_both_ways) {
    ncont_sched *sched = start_sched(2);
    pages[0] = 1;
    for (intptr_t i = 0; i < 4; i++)
        CHECK_OK(ncont_task_spawn(NULL, sched, read_open_page, as_result(i),
                                  &(ncont_task_options){.placement = placed(i ? 0 : 2)}));
    turn_pages(sched);
    join(spawn(sched, turn_pages, sched));
    ncont_sched_destroy(sched);
}
